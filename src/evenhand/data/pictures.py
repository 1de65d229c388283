"""Picture files as upright pixels, and a few simple properties of each."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evenhand.errors import InputError, require
from evenhand.wording import counted, listed

PROPERTIES = ("brightness", "contrast", "saturation", "width", "height")

# Pillow's numbers for its filters, and for the transposition that undoes each EXIF orientation.
NEAREST, BILINEAR = 0, 2
_ORIENTATION, _TURNS = 274, {2: 0, 3: 3, 4: 1, 5: 5, 6: 4, 7: 6, 8: 2}
_SIDEWAYS = (2, 4, 5, 6)
_SKETCH = 24, 24
_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
_AT_ONCE = 256
_FAITHFUL: dict[str, dict[str, Any]] = {
    **{kind: {"quality": 100, "subsampling": 0} for kind in ("JPEG", "MPO")},
    "WEBP": {"lossless": True},
    "PNG": {"compress_level": 1},
}


class UnreadableImage(InputError):
    pass


class Picture:
    """An upright `image` from 0 to 255: RGB, or floats for a grey one of more than 8 bits. Alpha is dropped.

    With `least`, a JPEG may be decoded at a fraction of its `size`, but no smaller than that.
    """

    def __init__(self, path: str, least: tuple[int, int] | None = None) -> None:
        with _opened(path) as image:
            size = image.size
            drafted = least is not None and image.draft(None, least)
            image.load()  # Pillow turns a TIFF itself, and then drops its tag.
            turn = _TURNS.get(image.getexif().get(_ORIENTATION))
            self.image = _plain(image if turn is None else image.transpose(turn))
        self.turned = turn is not None
        self.size = self.image.size if not drafted else size[::-1] if turn in _SIDEWAYS else size

    def sketch(self) -> bytes:
        """A grid of its pixels in RGB, taken at the same cost whatever the size."""
        return as_rgb(self.image.resize(_SKETCH, NEAREST)).tobytes()


def write_upright(path: str, root: str) -> str:
    """A copy with the turn applied and its tag gone, in the same format, and at the same path below `root`."""
    whole = Path(path).absolute()
    copy = Path(root, *(it for it in whole.parts[1:] if it != ".."))
    copy.parent.mkdir(parents=True, exist_ok=True)
    with _opened(path) as image:
        upright, kind = require("PIL.ImageOps", "images").exif_transpose(image), image.format
    upright.save(copy, kind, **_FAITHFUL.get(kind, {}))
    return str(copy)


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    pillow = require("PIL.Image", "images")
    try:
        with open(path, "rb") as file:  # noqa: PTH123  # a Path costs a tenth of a small picture's decoding
            yield pillow.open(file)
    except (OSError, SyntaxError, ValueError, pillow.DecompressionBombError) as error:
        raise UnreadableImage(f"Cannot read the image {path} ({error}). Replace it or remove it.") from error


def _plain(image: Any) -> Any:
    if image.mode.startswith("I"):  # 16-bit grey, which a conversion to RGB would clip to white
        return require("PIL.Image", "images").fromarray(np.asarray(image, dtype=np.float32) / 257)
    if image.mode == "F":
        return image.point(lambda it: it * 255) if image.getextrema()[1] <= 1 else image
    return as_rgb(image.convert("RGBA") if image.mode == "P" else image)


def as_rgb(image: Any) -> Any:
    if image.mode == "F":
        image = image.point(lambda it: it + 0.5)  # The conversion rounds down.
    return image if image.mode == "RGB" else image.convert("RGB")


class Folder:
    """The pictures under audit. Whoever decodes one has it `noted`, so that its properties need no second reading."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = pd.Index(paths).unique()
        self._properties = np.full((len(self.paths), len(PROPERTIES)), np.nan, dtype=np.float32)
        self.turned = np.zeros(len(self.paths), dtype=bool)

    def places(self, paths: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self.paths.get_loc, paths), dtype=np.intp)

    def note(self, places: Sequence[int], sketches: Sequence[bytes], sizes: Sequence[tuple[int, int]]) -> None:
        colours = np.frombuffer(b"".join(sketches), np.uint8).reshape(len(places), -1, 3)
        red, green, blue = planes = np.ascontiguousarray(colours.transpose(2, 0, 1))
        luma = np.einsum("c,cij->ij", _LUMA / 255, planes)  # BLAS would wake threads that spin beside the model's
        high, low = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
        saturation = (high - low).sum(axis=1) / np.maximum(high.sum(axis=1), 1)
        self._properties[places] = np.column_stack([luma.mean(axis=1), 2 * luma.std(axis=1), saturation, sizes])

    @property
    def mean_pixels(self) -> float:
        """Once all have been read."""
        return float(self._properties[:, -2:].prod(axis=1).mean())

    def properties(self, paths: Iterable[str]) -> pd.DataFrame:
        places = self.places(paths)
        self.read(places)
        return pd.DataFrame(self._properties[places].astype(float).round(2), columns=PROPERTIES)

    def read(self, places: np.ndarray | None = None) -> None:
        """Decode those that nobody has yet, and name every one that is damaged."""
        places = np.arange(len(self.paths)) if places is None else places
        places, unreadable = places[np.isnan(self._properties[places, 0])], []
        for start in range(0, len(places), _AT_ONCE):
            found = []
            for place in places[start : start + _AT_ONCE]:
                try:
                    picture = Picture(self.paths[place], _SKETCH)
                    found.append((place, picture.sketch(), picture.size))
                    self.turned[place] = picture.turned
                except UnreadableImage:
                    unreadable.append(Path(self.paths[place]).name)
            if found:
                self.note(*map(list, zip(*found, strict=True)))
        if unreadable:
            raise UnreadableImage(
                f"Cannot read {counted(len(unreadable), 'image')}: {listed(unreadable, most=5)}. "
                "Replace the damaged files or remove them."
            )
