"""Networks of images, which get upright pixels in the size, layout and scaling that they were trained on."""

import copy
import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evenhand.data.images import PATH_COLUMN
from evenhand.data.pictures import BILINEAR, Folder, Picture, UnreadableImage, as_rgb
from evenhand.errors import InputError
from evenhand.models.base import Activation, Answer, MatrixModel
from evenhand.models.formats.code import load_object
from evenhand.models.images.base import BATCH_IMAGES, BATCH_PIXELS, ImageModel, Listener
from evenhand.models.images.scalings import SCALINGS, scaling_before
from evenhand.models.outputs import as_columns
from evenhand.spelling import opt
from evenhand.wording import listed

_MOST_DECODERS = 8
# The first pictures are scored several times, to test the model, so small ones are kept decoded: 25 MB at most.
_MOST_KEPT, _LARGEST_KEPT = 2 * BATCH_IMAGES, 3 * 256 * 256


class Layout(NamedTuple):
    grey: bool
    channels_last: bool
    interleaved: bool = False  # With channels first, they still lie together in memory, which PyTorch runs faster.


class PixelModel(ImageModel):
    """A `function` prepares each Pillow image, or else a named `scaling` does. That is None until it is settled."""

    inner: MatrixModel

    def __init__(
        self,
        model: MatrixModel,
        folder: Folder,
        listener: Listener | None,
        size: tuple[int, int] | None,
        preprocess: Any,
    ) -> None:
        super().__init__(model, folder, listener)
        self.scaling = preprocess if isinstance(preprocess, str) and preprocess in SCALINGS else None
        self.function = model.processor or (None if self.scaling or preprocess is None else _function(preprocess))
        self.grounds: list[str] = []
        self._kept: dict[tuple[int, bool], tuple[Any, ...]] = {}
        self._size, self._layout = None if model.processor else size, Layout(False, False)
        self._unused_size = size is not None and self._size is None
        if self.function is None:
            self._find_layout()
            if self.scaling is None and (scaling := scaling_before(self._slope(self._blank()))):
                self.scaling, self.grounds = scaling, ["The model scales its images itself."]

    @property
    def network(self) -> Any:
        return self.inner.image_network

    def with_scaling(self, scaling: str) -> "PixelModel":
        other = self.feeding(self.inner)
        other.scaling = scaling
        return other

    def feeding(self, model: MatrixModel) -> "PixelModel":
        """Another network, which gets its pictures in the same way."""
        other = copy.copy(self)
        other.inner, other.original, other.recorded, other._listener = model, model.original, None, None
        other._take_over()
        return other

    def run(self, places: np.ndarray) -> Answer:
        with self.running():
            answers = [as_columns(self.inner.answer_matrix(it).values, len(it)) for _, it in self.batches(places)]
        return Answer(np.concatenate(answers))

    def activation(self, rows: pd.DataFrame) -> Activation | None:
        return self.inner.matrix_activation(next(self.batches(self.folder.places(rows[PATH_COLUMN].iloc[:1])))[1])

    @contextmanager
    def running(self) -> Iterator[None]:
        """Full precision on a GPU, whose default rounding differs from batch to batch, and one message for failure."""
        try:
            with _full_precision() if self._on_gpu else nullcontext():
                yield
        except InputError:
            raise
        except Exception as error:  # each framework has errors of its own
            size = "at their own size" if self._size is None else "of {} by {} pixels".format(*self._size)
            raise InputError(
                f"The model failed on images {size} ({type(error).__name__}: {' '.join(str(error).split())[:300]}). "
                f"Pass the size that it was trained on with {opt('image_size')}, or prepare them as it needs with "
                f"{opt('preprocess')}."
            ) from error

    def batches(self, places: np.ndarray, shrink: int = 1) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Runs of pictures of one shape and of bounded size, in order: their places, and the network's input."""
        run: list[Any] = []
        for found in self._decoded(places):
            pixels = found[1]
            full = len(run) == BATCH_IMAGES or (len(run) + 1) * pixels.size * shrink > 3 * BATCH_PIXELS
            if run and (full or pixels.shape != run[0][1].shape):
                yield self._batch(run)
                run = []
            run.append(found)
        if run:
            yield self._batch(run)

    def _decoded(self, places: np.ndarray) -> Iterator[tuple[Any, ...]]:
        """One core cannot keep a GPU busy. A user's function may not be safe in threads."""
        threads = min(os.cpu_count() or 1, _MOST_DECODERS) if self._on_gpu and self.function is None else 1
        try:
            if threads == 1:
                yield from map(self._decode, places)
                return
            with ThreadPoolExecutor(threads) as pool:
                for start in range(0, len(places), 2 * threads):
                    yield from pool.map(self._decode, places[start : start + 2 * threads])
        except UnreadableImage:
            self.folder.read()  # It names them all.
            raise

    def _decode(self, place: int) -> tuple[Any, ...]:
        if kept := self._kept.get(key := (place, self._layout.grey)):
            return kept
        picture = Picture(self.folder.paths[place])
        image = picture.image
        if self.function is None and self._layout.grey and image.mode != "F":
            image = image.convert("L")
        if self._size and image.size != self._size:
            image = image.resize(self._size, BILINEAR)
        sketch = picture.sketch()
        if self.function is not None:
            return place, _prepared(self.function, as_rgb(image)), sketch, picture.size
        pixels = np.atleast_3d(np.asarray(image))
        deep = image.mode == "F" and not self._layout.grey
        found = place, pixels.repeat(3, axis=2) if deep else pixels, sketch, picture.size
        if len(self._kept) < _MOST_KEPT and found[1].nbytes <= _LARGEST_KEPT:
            self._kept[key] = found
        return found

    def _batch(self, run: list[Any]) -> tuple[np.ndarray, np.ndarray]:
        places, pixels, sketches, sizes = map(list, zip(*run, strict=True))
        self.folder.note(places, sketches, sizes)
        if self.function is not None:
            return np.array(places), np.stack(pixels)
        scaled = SCALINGS[self.scaling or "unit"].of(np.stack(pixels))
        scaled = scaled if self._layout.channels_last else scaled.transpose(0, 3, 1, 2)
        return np.array(places), scaled if self._layout.interleaved else np.ascontiguousarray(scaled)

    @property
    def _on_gpu(self) -> bool:
        return getattr(getattr(self.network or self.inner, "device", None), "type", None) == "cuda"

    def _find_layout(self) -> None:
        """The one that the model records, or else the first that it accepts."""
        layouts = [
            Layout(False, False, True),
            *(Layout(grey, last) for last in (False, True) for grey in (False, True)),
        ]
        if (shape := self.inner.row_shape) is not None:
            if len(shape) != 3:
                raise InputError(
                    "The model takes rows of numbers, not images. Turn each image into such a row with "
                    f"{opt('preprocess', 'file.py:function')}."
                )
            last = shape[2] in (1, 3) and shape[0] not in (1, 3)
            channels, height, width = [shape[2], *shape[:2]] if last else shape
            layouts = [Layout(channels == 1, last)]
            self._size = self._size or ((width, height) if height and width else None)
        self._layout = next(filter(self._accepts, layouts), layouts[0]) if layouts[1:] else layouts[0]

    def _accepts(self, layout: Layout) -> bool:
        self._layout = layout
        blank = self._blank()
        try:
            self.inner.answer_matrix(blank)
        except InputError:  # about its outputs, so it ran
            return True
        except Exception:  # If no layout will do, the first real batch says why.
            return False
        return True

    def _blank(self) -> np.ndarray:
        return np.zeros_like(next(self.batches(np.zeros(2, dtype=np.intp)))[1])

    def _slope(self, blank: np.ndarray) -> float | None:
        with suppress(Exception):  # A model that fails here is taken to say nothing.
            if (slope := self.inner.input_slope(blank)) is not None or self.network is None:
                return slope
            from evenhand.models.images.slope import input_slope

            return input_slope(self.network, blank)
        return None

    @property
    def notes(self) -> list[str]:
        if self.inner.processor:
            unused = " The image size that was given is not used." * self._unused_size
            return [f"Images are turned upright, and prepared by the model's own image processor.{unused}"]
        size = "resized to {} wide by {} high".format(*self._size) if self._size else "at their own size"
        if self.function is not None:
            return [f"Images are turned upright and go, {size}, to the function that was given to prepare them."]
        scaling = SCALINGS[self.scaling or "unit"]
        colours = "grey" if self._layout.grey else "BGR" if scaling.bgr else "RGB"
        order = "last" if self._layout.channels_last else "first"
        return [
            f"Images reach the model upright, as {colours} {scaling.words}, channels {order}, {size}.",
            *self.grounds,
        ]


def _function(preprocess: Any) -> Callable[[Any], Any]:
    code = isinstance(preprocess, str) and re.fullmatch(r"(.+\.py|[\w.]+):([\w.]+)", preprocess)
    if not callable(function := load_object(*code.groups()) if code else preprocess):
        raise InputError(
            f"{opt('preprocess')} takes {listed([*SCALINGS, 'module:function'], 'or')}, and not {preprocess}."
        )
    return function


def _prepared(function: Callable[[Any], Any], image: Any) -> np.ndarray:
    try:
        return np.asarray(function(image), dtype=np.float32)
    except Exception as error:
        raise InputError(
            f"The function of {opt('preprocess')} failed with {type(error).__name__}: {str(error)[:300]}. It gets one "
            "RGB Pillow image, and must return one array or tensor."
        ) from error


def _full_precision() -> Any:
    import torch

    return torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)
