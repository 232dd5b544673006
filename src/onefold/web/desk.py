"""Where a review page is: choosing files, checking columns, running or reviewing."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Lock, Thread
from typing import Any

from onefold.errors import OnefoldError, SpecError
from onefold.progress import listening
from onefold.resolve import Options
from onefold.resolve.prepare import Prepared, prepare
from onefold.resolve.reviewing import Review
from onefold.resolve.verbs import gather
from onefold.spec import Column, Spec, check_spec, load_spec
from onefold.tables import Table

CHOOSING, CHECKING, RUNNING, REVIEWING = "choosing", "checking", "running", "reviewing"


class Desk:
    def __init__(self, options: Options, *, link: bool = False, who: str | None = None) -> None:
        self._given, self.link, self._who = options, link, who
        self.options = options
        self.stage, self.step, self.problem = CHOOSING, "", ""
        self.tables: Sequence[Table] = ()
        self.prepared: Prepared | None = None
        self._review: Review | None = None
        self._lock, self._is_fitting = Lock(), False

    @property
    def review(self) -> Review:
        if self._review is None or self.stage != REVIEWING:
            raise SpecError("Nothing has been run yet. Reload the page, and choose a file.")
        return self._review

    @property
    def labels_path(self) -> Path:
        labels: Any = self.options["labels"]
        return Path(labels[-1])

    @property
    def spec_path(self) -> Path:
        """Where corrections to the columns are kept, so that they too outlive a restart."""
        return self.labels_path.with_name(f"{self.stem}-columns.toml")

    @property
    def stem(self) -> str:
        return (
            re.sub(r"[^\w-]+", "-", "-".join(table.name for table in self.tables))[:80].strip("-") or "rows"
        )

    def take(self, tables: Sequence[Table]) -> None:
        self._check_idle()
        self.tables, self.prepared, self.stage, self.problem = tables, None, CHOOSING, ""
        self.options = self._given | Options(labels=self._given.get("labels") or [f"{self.stem}-labels.csv"])
        if not self.options.get("spec") and self.spec_path.is_file():
            try:
                check_spec(load_spec(self.spec_path), {table.name: table.frame.columns for table in tables})
            except SpecError as error:
                raise SpecError(f"{error} To drop earlier corrections, delete {self.spec_path}.") from None
            self.options["spec"] = self.spec_path

    def show_columns(self) -> None:
        self._check_idle()
        self.prepared, self.stage = self._prepared(self.options), CHECKING

    def _prepared(self, options: Options) -> Prepared:
        tables, spec, _ = gather(self.tables, options)
        return prepare(tables, spec, across=False)

    def correct(self, concepts: Mapping[str, Mapping[str, str]]) -> None:
        """Take some columns, by source and name, for other concepts."""
        self._check_idle()
        spec = load_spec(self.options.get("spec"))
        for source, chosen in concepts.items():
            spec = _corrected(spec, source if len(self.tables) > 1 else None, chosen)
        options = self.options | Options(spec=spec)
        self.prepared, self.options = self._prepared(options), options
        spec.save(self.spec_path)

    def _check_idle(self) -> None:
        if self.stage == RUNNING:
            raise SpecError("A run is under way. Wait for it to end.")

    def run(self) -> None:
        with listening(lambda step, _: setattr(self, "step", step)):
            self.open()

    def open(self) -> None:
        self._review = Review(self.tables, self.options, link=self.link, who=self._who)
        self.stage = REVIEWING

    def run_aside(self, *, link: bool) -> None:
        self._check_idle()
        if self.prepared is None:
            raise SpecError("Choose a file first.")
        self.link, self.stage, self.step, self.problem = link, RUNNING, "Starting", ""

        def work() -> None:
            try:
                self._reporting(self.run)
            finally:
                self.stage = self.stage if self.stage == REVIEWING else CHECKING

        Thread(target=work, daemon=True).start()

    def refit_aside(self) -> None:
        """Answers that come during a fit are taken up by one more."""
        review = self.review

        def work() -> None:
            while self._reporting(review.refit):
                with self._lock:
                    if not review.is_stale:
                        self._is_fitting = False
                        return
            self._is_fitting = False

        with self._lock:
            if not self._is_fitting:
                self._is_fitting, self.problem = True, ""
                Thread(target=work, daemon=True).start()

    def _reporting(self, work: Callable[[], None]) -> bool:
        """Whether it succeeded. If not, the page is told why."""
        try:
            work()
        except OnefoldError as error:
            self.problem = str(error)
            return False
        except BaseException:
            self.problem = "onefold failed; its terminal says where. Your answers are saved."
            self._is_fitting = False
            raise
        return True


def _corrected(spec: Spec, source: str | None, concepts: Mapping[str, str]) -> Spec:
    columns = {name: Column(concept) for name, concept in concepts.items()}
    if source is None:
        return replace(spec, columns={**spec.columns, **columns})
    own = replace(spec.source(source), columns={**spec.source(source).columns, **columns})
    return replace(spec, sources={**spec.sources, source: own})
