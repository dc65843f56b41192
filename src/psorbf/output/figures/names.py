"""The users' names for classes, targets and features, as the figures write them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from psorbf.data.dataset import Schema
from psorbf.output.figures.canvas import Canvas


@dataclass(frozen=True)
class Names:
    """Each is made only when drawn, so that an unused name never causes the hint about fonts."""

    canvas: Canvas
    schema: Schema

    @cached_property
    def classes(self) -> list[str]:
        return self._distinct(map(str, self.schema.classes), "Class")

    def class_in_legend(self, index: int) -> str:
        """A bare number would not say what it is."""
        is_text = isinstance(self.schema.classes[index], str | bool)
        return self.classes[index] if is_text else f"Class {self.classes[index]}"

    @cached_property
    def targets(self) -> list[str]:
        return self._distinct(self.schema.targets, "Target")

    def feature(self, index: int) -> str:
        return self.canvas.label(self.schema.features[index].name, f"Feature {index + 1}")

    def categories(self, index: int) -> list[str]:
        return self._distinct(self.schema.features[index].categories, "Category")

    def _distinct(self, texts: Iterable[str], kind: str) -> list[str]:
        """Names that were shortened to the same text are told apart by their numbers."""
        labels = [self.canvas.label(text, f"{kind} {n}") for n, text in enumerate(texts, 1)]
        uses = Counter(labels)
        return [f"{text} ({n})" if uses[text] > 1 else text for n, text in enumerate(labels, 1)]
