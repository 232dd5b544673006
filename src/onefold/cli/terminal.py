"""Show progress and summaries on standard error."""

import re
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO

from onefold.progress import listening


def say(lines: Iterable[str], file: TextIO | None = None) -> None:
    for line in lines:
        # A header can hold escape codes, which a terminal would obey.
        print(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line), file=file or sys.stderr)


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Take a request to terminate like Ctrl-C, so that drafts and spilled parts are removed."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Draw a bar while the block runs, if someone is watching."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=1.0)
        with listening(lambda step, done: bar.update(task, description=step, completed=done)):
            yield
