"""The main job: the stages in order."""

from collections.abc import Sequence
from dataclasses import replace

from onefold.cleaning import encode
from onefold.clustering import Constraints
from onefold.decision import Model
from onefold.progress import announce
from onefold.resolve.fit import fit
from onefold.resolve.matcher import Matcher
from onefold.resolve.prepare import Prepared, prepare
from onefold.resolve.result import Result
from onefold.resolve.run import Run
from onefold.spec import Spec, for_tables, overlaid
from onefold.tables import Table


def plan(
    tables: Sequence[Table], spec: Spec, *, across: bool, model: Model | None = None
) -> tuple[Prepared, Matcher]:
    """Profile, clean and encode. A `model` brings its own plan, which `spec` can still override."""
    announce("Profiling and cleaning", 0.1)
    if model:
        spec = overlaid(for_tables(model.spec, {table.name: table.frame.columns for table in tables}), spec)
    prepared = prepare(tables, spec, across=across)
    if model:
        prepared = replace(
            prepared, fields=[field for field in prepared.fields if field.name in model.measures]
        )
    records = encode(prepared.fields, prepared.sources, across=across)
    return prepared, Matcher(records, prepared.spec, model.fitting(records).parents if model else None)


def resolve(tables: Sequence[Table], spec: Spec, *, across: bool, model: Model | None = None) -> Result:
    prepared, matcher = plan(tables, spec, across=across, model=model)
    stated = [prepared.spec.source(table.name).unique for table in tables]
    announce("Finding and comparing pairs", 0.35)
    model = model.fitting(matcher.records) if model else fit(matcher, stated)
    announce("Grouping", 0.75)
    matching = matcher.match(model, stated, Constraints())
    return Result(Run(prepared, matcher, replace(model, spec=matcher.full_spec), matching))
