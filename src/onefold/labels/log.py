"""The file that answers are appended to."""

import csv
import io
import json
import os
from collections.abc import Sequence
from pathlib import Path

from onefold.labels.label import (
    COLUMNS,
    DIFFERENT,
    LABELS_VERSION,
    SAME,
    UNSURE,
    WITHDRAWN,
    Label,
    LabelError,
)
from onefold.tables import check_outputs

HEADER = ",".join(COLUMNS).encode()
JSON_START = b'{"source_a": '
TYPED = (SAME, DIFFERENT, UNSURE, WITHDRAWN)
SUFFIXES = (".csv", ".jsonl")


def is_log(content: bytes) -> bool:
    """Whether a file is as `LabelLog` writes it."""
    first = content.partition(b"\n")[0].rstrip()
    return not content or first == HEADER or (first.startswith(JSON_START) and b'"content_a"' in first)


def whole_lines(content: bytes) -> bytes:
    """A log without the unfinished last line that a power cut or a full disk can leave."""
    start = content.rfind(b"\n") + 1
    last = content[start:]
    cells = next(csv.reader([last.decode(errors="replace").rstrip("\r")]), [])
    # A line that someone typed may lack its line end too, but has no hashes to be cut short.
    is_typed = len(cells) > 4 and all(cells[1:4:2]) and cells[4] in TYPED and not any(cells[7:])
    is_ended = last.endswith((b'"}', HEADER)) or cells[len(COLUMNS) - 1 :] == [str(LABELS_VERSION)]
    is_whole = is_ended or (is_typed and last.count(b'"') % 2 == 0)
    return content + b"\n" if is_whole else content[:start]


def log_rows(content: bytes) -> list[dict[str, str]]:
    text = whole_lines(content).decode()
    if text.startswith("{"):
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    return list(csv.DictReader(io.StringIO(text, newline=""), restval=""))


class LabelLog:
    """CSV, or JSON Lines if its name says so. The file is made with the first answer."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        if self.path.is_file() and not is_log(self.path.read_bytes()):
            raise LabelError(
                f"{path} was not written by `onefold review`, which will not add to it. "
                f"Name a second file for the new answers: --labels {path} --labels answers.csv"
            )
        if self.path.suffix.lower() not in SUFFIXES:
            raise LabelError(
                f"Answers cannot be appended to {path}. Name a file that ends in .csv or .jsonl."
            )
        check_outputs([self.path], [])

    def append(self, labels: Sequence[Label]) -> None:
        """The labels are on the disk when this returns."""
        try:
            with self.path.open("a+b") as file:
                file.seek(0)
                content = file.read()
                whole = whole_lines(content)
                if len(whole) < len(content):
                    file.truncate(len(whole))
                file.write(whole[len(content) :] + self._lines(labels, first=not whole))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise LabelError(
                f"The answer was not saved to {self.path}: {error.strerror}. "
                "Check that the disk has room and that no other program has the file open."
            ) from error

    def _lines(self, labels: Sequence[Label], *, first: bool) -> bytes:
        if self.path.suffix.lower() == ".jsonl":
            return "".join(json.dumps(label.cells()) + "\n" for label in labels).encode()
        text = io.StringIO()
        writer = csv.DictWriter(text, COLUMNS)
        if first:
            writer.writeheader()
        writer.writerows(label.cells() for label in labels)
        return text.getvalue().encode()
