"""One answer about two rows."""

from collections.abc import Iterable
from dataclasses import dataclass

from onefold.errors import OnefoldError

LABELS_VERSION = 1
SAME, DIFFERENT, UNSURE, WITHDRAWN = "same", "different", "unsure", "withdrawn"
ABOUT_ROWS, ABOUT_ENTITIES = "rows", "entities"
"""What was asked: whether two rows are one, or two entities for which those rows stand."""
AUDIT_PRECISION, AUDIT_RECALL = "precision audit", "recall audit"
AUDITS = (AUDIT_PRECISION, AUDIT_RECALL)
BY_HAND = "entity view"
"""Not asked at all: one of the labels that a split or a join is made of."""
COLUMNS = (
    *("source_a", "key_a", "source_b", "key_b", "label", "who", "when"),
    *("asked", "weight", "content_a", "content_b", "version"),
)


class LabelError(OnefoldError):
    """Labels cannot be read or written, or contradict each other."""


@dataclass(frozen=True)
class RowRef:
    """A row, named so that it can be found in a later file. Any part may be empty."""

    source: str
    key: str
    """Its id. Where there is a `content`, never its number."""
    content: str = ""
    """The hash of its values, then `#2` for the second row with those values, and so on."""

    def __str__(self) -> str:
        return ":".join(filter(None, (self.source, self.key or self.content)))


@dataclass(frozen=True)
class Label:
    a: RowRef
    b: RowRef
    answer: str
    who: str = ""
    when: str = ""
    asked: str = ABOUT_ROWS
    weight: float | None = None
    """In an audit, what the pair stands for in the draw that it came from."""
    place: str = ""
    """Where it was read, for messages."""

    def cells(self) -> dict[str, str]:
        a, b, weight = self.a, self.b, "" if self.weight is None else f"{self.weight:.6g}"
        values = (a.source, a.key, b.source, b.key, self.answer, self.who, self.when, self.asked, weight)
        return dict(zip(COLUMNS, (*values, a.content, b.content, str(LABELS_VERSION)), strict=True))


def standing(labels: Iterable[Label]) -> list[Label]:
    """The last answer on each pair, oldest first, less those withdrawn."""
    last: dict[frozenset[tuple[str, str]], Label] = {}
    for label in labels:
        pair = frozenset((row.source, row.key or row.content) for row in (label.a, label.b))
        last.pop(pair, None)
        last[pair] = label
    return [label for label in last.values() if label.answer != WITHDRAWN]
