"""Get a file's bytes, and their text."""

import codecs
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from onefold.errors import TableError
from onefold.tables.formats import STANDARD_STREAM
from onefold.tables.limits import check_expansion

_GZIP = b"\x1f\x8b"
_BLOCK = 2**16
# A few names do not tell these from Windows-1252, which is far more common: "Hélène" came out as "Hélčne".
_LIKE_1252 = ("cp1250", "cp1254", "cp1257", "cp1258")
_DAMAGED = "it is a damaged or incomplete gzip file. Copy or export it again."
_SAVE_AS_UTF8 = 'Save it again as UTF-8 ("CSV UTF-8" in Excel).'


def load(path: Path) -> bytes:
    """The whole content of a file or of standard input, unpacked if it is gzipped."""
    content = sys.stdin.buffer.read() if str(path) == STANDARD_STREAM else path.read_bytes()
    if content.startswith(_GZIP):
        content = _gunzip(content)
    if not content:
        raise empty_file()
    return content


@contextmanager
def opened(path: Path) -> Iterator[tuple[IO[bytes], bool]]:
    """A file's content as a stream, and whether that is the file itself rather than gzipped in it."""
    from isal import igzip, isal_zlib

    with path.open("rb") as file:
        if not file.peek(2).startswith(_GZIP):
            yield file, True
            return
        try:
            with igzip.open(file) as stream:  # type: ignore[no-untyped-call]
                yield stream, False
        except (OSError, EOFError, isal_zlib.error) as error:  # type: ignore[misc]
            raise TableError(_DAMAGED) from error


def empty_file() -> TableError:
    return TableError("it is empty. A table needs at least a header; check the export that made it.")


def _gunzip(packed: bytes) -> bytes:
    from isal import igzip, isal_zlib  # twice as fast as the standard library's

    unpacked = io.BytesIO()
    try:
        with igzip.open(io.BytesIO(packed)) as stream:  # type: ignore[no-untyped-call]
            while block := stream.read(2**20):
                unpacked.write(block)
                check_expansion(len(packed), unpacked.tell(), "If that is right, unpack it first.")
    except (OSError, EOFError, isal_zlib.error) as error:  # type: ignore[misc]
        raise TableError(_DAMAGED) from error
    return unpacked.getvalue()


def find_encoding(content: bytes) -> str:
    """The name of the Python codec for `content`."""
    import chardet

    # ASCII is the same in most encodings, so the sample is the first part that holds anything else.
    blocks = range(0, len(content), _BLOCK)
    start = next((at for at in blocks if not content[at : at + _BLOCK].isascii()), 0)
    sample = content[start : start + 3 * _BLOCK]
    found = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, exclude_encodings=_LIKE_1252, compat_names=False
    )
    if found["encoding"] is None:
        raise TableError(
            "it does not look like text. Save it as CSV, Excel, Parquet or JSON Lines, "
            "without control characters."
        )
    name = codecs.lookup(found["encoding"]).name
    return "utf-8" if name == "ascii" else name


def decode(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, "replace").count("\n") + 1
        raise TableError(
            f"line {line:,} is not valid {encoding} like the text before it. {_SAVE_AS_UTF8}"
        ) from error


def encoding_notes(encoding: str) -> list[str]:
    """Unicode encodings are certain. Any other is a judgement, which the user should hear of."""
    if encoding.startswith("utf"):
        return []
    return [f"The text was read as {encoding}. Do letters look wrong? {_SAVE_AS_UTF8}"]
