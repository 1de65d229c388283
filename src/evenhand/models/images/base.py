"""Models of images, which answer for each picture once, and those among them that open the files themselves."""

import tempfile
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.images import PATH_COLUMN
from evenhand.data.pictures import Folder, write_upright
from evenhand.models.base import Answer, Model
from evenhand.models.outputs import as_columns, one_output
from evenhand.wording import Caution, counted

BATCH_IMAGES = 64
BATCH_PIXELS = 1 << 20  # about twenty images of 224 x 224
_FEWEST_PATHS = 16

Listener = Callable[[float, str], None]


class Memory:
    """A model's answers, by each picture's place in its folder."""

    def __init__(self, count: int) -> None:
        self.known = np.zeros(count, dtype=bool)
        self.count = 0
        self._arrays: dict[str, np.ndarray] = {}
        self._headings: Any = None

    def keep(self, places: np.ndarray, answer: Answer) -> None:
        """The first answer for a picture stands."""
        new = ~self.known[places]
        if isinstance(answer.values, pd.DataFrame):
            self._headings = answer.values.columns
        for name, output in vars(answer).items():
            if output is not None:
                self._store(name, places[new], as_columns(output, len(places))[new])
        self.known[places] = True
        self.count += int(new.sum())

    def _store(self, name: str, places: np.ndarray, rows: np.ndarray) -> None:
        rows = rows if rows.dtype.kind in "biuf" else rows.astype(object)
        stored = self._arrays.get(name)
        stored = np.zeros((len(self.known), rows.shape[1]), rows.dtype) if stored is None else stored
        if stored.shape[1] != rows.shape[1]:
            raise ValueError(f"it gave {stored.shape[1]} values for one image, and {rows.shape[1]} for another")
        self._arrays[name] = stored.astype(np.result_type(stored, rows), copy=False)
        self._arrays[name][places] = rows

    def recall(self, places: np.ndarray) -> Answer:
        values, decisions = (self._arrays[it][places] if it in self._arrays else None for it in ("values", "decisions"))
        return Answer(values if self._headings is None else pd.DataFrame(values, columns=self._headings), decisions)


class ImageModel(Model):
    batch_rows = at_once = BATCH_IMAGES

    def __init__(self, model: Model, folder: Folder, listener: Listener | None) -> None:
        self.inner, self.folder, self._listener = model, folder, listener
        self.original, self.features, self.has_own_cut = model.original, [PATH_COLUMN], model.has_own_cut
        self._remembers = True
        self._take_over()

    def _take_over(self) -> None:
        self.classes, self.output_type, self.choice = self.inner.classes, self.inner.output_type, self.inner.choice
        self.memory = Memory(len(self.folder.paths))

    def choose_output(self, choice: Sequence[str]) -> None:
        self.inner.choose_output(choice)
        self._take_over()

    @abstractmethod
    def run(self, places: np.ndarray) -> Answer:
        """Run the model on these pictures of the folder."""

    def answer(self, rows: pd.DataFrame) -> Answer:
        places = self.folder.places(rows[PATH_COLUMN])
        if not self._remembers:
            return self.run(places)
        new = pd.unique(places[~self.memory.known[places]])
        for piece in (new[start : start + self.at_once] for start in range(0, len(new), self.at_once)):
            self.remember(piece, self.run(piece))
        return self.memory.recall(places)

    def remember(self, places: np.ndarray, answer: Answer) -> None:
        self.memory.keep(places, answer)
        if self._listener is not None:
            self._listener(self.memory.count / len(self.folder.paths), "Running the model over the images")

    @contextmanager
    def afresh(self) -> Iterator[None]:
        before, self._remembers = self._remembers, False
        try:
            yield
        finally:
            self._remembers = before

    @property
    def estimator(self) -> None:
        return None


class PathModel(ImageModel):
    def __init__(self, model: Model, folder: Folder, listener: Listener | None, resized: bool) -> None:
        super().__init__(model, folder, listener)
        self._resized, self._takes_copies = resized, True
        folder.read()  # The model would report a damaged file in its own way, or not at all.
        # A batch that outgrows the processor's cache slows a network by a third.
        self.at_once = int(np.clip(BATCH_PIXELS // folder.mean_pixels, _FEWEST_PATHS, BATCH_IMAGES))

    def run(self, places: np.ndarray) -> Answer:
        paths, turned = self.folder.paths[places].tolist(), self.folder.turned[places]
        if not (self._takes_copies and turned.any()):
            return self._ask(paths)
        with tempfile.TemporaryDirectory() as root:
            upright = [write_upright(it, root) if turn else it for it, turn in zip(paths, turned, strict=True)]
            try:
                return self._ask(upright)
            except Exception:  # It may need the very path, or a file beside it.
                answer, self._takes_copies = self._ask(paths), False
                return answer

    def _ask(self, paths: list[str]) -> Answer:
        if (evaluating := getattr(self.inner, "evaluating", None)) is None:
            return self.inner.answer(pd.DataFrame({PATH_COLUMN: paths}))
        with evaluating():
            return Answer(one_output(self.original.predict(paths), self.choice))

    @property
    def notes(self) -> list[str]:
        unused = ", so the image size that was given is not used" if self._resized else ""
        notes = [f"The model gets the images' paths in {PATH_COLUMN} and prepares them itself{unused}."]
        if turned := self.folder.turned.sum():
            stored = f"{counted(turned, 'image is', 'images are')} stored with an EXIF turn"
            copies = f"{stored}, so the model gets upright copies. In use, it too must get them upright."
            refused = (
                f"{stored}, and the model failed on upright copies, so it gets the files themselves. Unless it "
                "applies the turn, it sees them sideways or mirrored."
            )
            notes.append(copies if self._takes_copies else Caution(refused))
        return [*notes, *self.inner.notes]
