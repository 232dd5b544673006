"""Output files: checked before the work starts, and written whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from onefold.errors import TableError
from onefold.tables.formats import STANDARD_STREAM
from onefold.tables.table import Table


def check_outputs(outputs: Iterable[str | os.PathLike[str] | None], inputs: Iterable[object]) -> None:
    """Refuse outputs that would overwrite an input or each other, or that cannot be written.

    An output of None and an input that is not a path are skipped, so options can be passed as they are.
    """
    named = (item.path if isinstance(item, Table) else item for item in inputs)
    read = [Path(item) for item in named if isinstance(item, str | os.PathLike)]
    written: list[Path] = []
    for path in (Path(output) for output in outputs if output is not None):
        if any(_same(path, other) for other in written):
            raise TableError(f"Two outputs would both be written to {path}. Give each its own file.")
        written.append(path)
        if str(path) == STANDARD_STREAM:
            continue
        if clash := next((other for other in read if _same(path, other)), None):
            raise TableError(f"The output {path} would overwrite the input {clash}. Choose another name.")
        _check_writable(path)


def _same(a: Path, b: Path) -> bool:
    try:
        return a.samefile(b)
    except OSError:
        return os.path.normcase(os.path.realpath(a)) == os.path.normcase(os.path.realpath(b))


def _check_writable(path: Path) -> None:
    try:
        target = Path(os.path.realpath(path))
        if target.is_dir():
            raise TableError(f"The output {path} is a folder. Name a file, such as {path / 'out.csv'}.")
        if not target.parent.is_dir():
            raise TableError(
                f"Cannot write {path}: the folder {path.parent} does not exist. Create it first."
            )
        if not os.access(target if target.exists() else target.parent, os.W_OK):
            raise TableError(f"Cannot write {path}: permission denied. Choose another file or folder.")
    except OSError as error:
        raise _failed(path, error) from error


def _failed(path: str | os.PathLike[str], error: OSError) -> TableError:
    return TableError(
        f"Cannot write {path}: {error.strerror or error}. "
        "Check that the disk has room and that no other program has the file open."
    )


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path that replaces `path` when the block succeeds, and is removed when it does not."""
    given = Path(path)
    _check_writable(given)
    if given.exists() and not given.is_file():
        yield given  # a device or a pipe is written to, never replaced
        return
    target = Path(os.path.realpath(given))  # a link stays a link
    # Beside the target, since only a rename within one file system is atomic; writers look at the suffix.
    temporary = target.with_name(f".onefold-{secrets.token_hex(6)}{given.suffix}")
    try:
        temporary.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, temporary)  # a private file stays private
        yield temporary
        temporary.replace(target)
    except OSError as error:
        raise _failed(path, error) from error
    finally:
        temporary.unlink(missing_ok=True)
