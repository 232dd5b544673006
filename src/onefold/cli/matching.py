"""`onefold dedupe` and `onefold link`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from onefold.cli.options import Id, Inputs, ModelFile, Output, RulesFile, Sheet, Sources, SpecFile, Threshold
from onefold.cli.terminal import progress_bar, say
from onefold.progress import announce


def match(
    context: Context,
    inputs: Inputs,
    output: Output,
    id: Id = None,
    source: Sources = None,
    sheet: Sheet = None,
    spec: SpecFile = None,
    rules: RulesFile = None,
    threshold: Threshold = None,
    model: ModelFile = None,
    pairs: Annotated[Path | None, Option(help="Write the pairs that match or may match.")] = None,
    save_model: Annotated[Path | None, Option(help="Write the plan and the learned weights.")] = None,
) -> None:
    from onefold.resolve import Options, dedupe, link
    from onefold.resolve.verbs import read_inputs
    from onefold.tables import check_format, check_outputs, write_table

    options = Options(
        id=id, source=source, sheet=sheet, spec=spec, rules=rules, threshold=threshold, model=model
    )
    paths = {name: path for name, path in {"records": output, "pairs": pairs}.items() if path}
    check_outputs([*paths.values(), save_model], [*inputs, spec, rules, model])
    for path in paths.values():
        check_format(path)
    with progress_bar():
        tables = read_inputs(inputs, options)
        check_format(output, rows=sum(table.frame.height for table in tables))
        result = (link if context.info_name == "link" else dedupe)(*tables, **options)
        announce("Writing", 0.9)
        for name, path in paths.items():
            write_table(getattr(result, name), path, like=tables[0])
        if save_model:
            result.model.save(save_model)
    say(result.summary.lines())
