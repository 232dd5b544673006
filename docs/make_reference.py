"""Write reference.md from the commands, spec, concepts and measures themselves."""

import ast
import dataclasses
import inspect
import re
from itertools import pairwise
from pathlib import Path

import polars as pl
import typer.main

from onefold.cli import app
from onefold.concepts import CONCEPTS
from onefold.measures import MEASURES
from onefold.spec import Spec
from onefold.spec.strict import Strict

PAGE = Path(__file__).with_name("reference.md")
SAMPLE = pl.Series(["a"])


def table(headers, rows):
    def line(cells):
        return "| " + " | ".join(" ".join(str(cell).split()).replace("|", "\\|") for cell in cells) + " |"

    return "\n".join(map(line, [headers, ["---"] * len(headers), *rows]))


def commands(group, prefix):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
            continue
        yield f"### {prefix} {name}"
        yield command.help
        context = typer.Context(command)
        records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
        yield table(["Argument", "Meaning"], [(f"`{usage}`", meaning) for usage, meaning in records])


def spec_tables():
    others = sorted(set(Strict.__subclasses__()) - {Spec}, key=lambda kind: kind.__name__)
    for kind in [Spec, *others]:
        body = ast.parse(inspect.getsource(kind)).body[0].body
        declared = {
            node.target.id: (
                ast.unparse(node.annotation),
                after.value.value if type(after) is ast.Expr else "",
            )
            for node, after in pairwise([*body, None])
            if isinstance(node, ast.AnnAssign)
        }
        rows = []
        for field in dataclasses.fields(kind):
            annotation, meaning = declared[field.name]
            unset = field.default in (None, (), dataclasses.MISSING)
            shown = re.sub(r" \| None|Literal", "", annotation)
            rows.append((f"`{field.name}`", f"`{shown}`", "" if unset else f"`{field.default!r}`", meaning))
        yield f"### {kind.__name__}"
        yield inspect.getdoc(kind)
        yield table(["Key", "Type", "Default", "Meaning"], rows)


def page():
    concepts = [
        (f"`{name}`", one.summary, f"`{one.measure}`" * (name in one.elements(SAMPLE)), ", ".join(one.parts))
        for name, one in sorted(CONCEPTS.items())
    ]
    measures = [
        (
            f"`{name}`",
            one.summary,
            ", ".join(level.name for level in one.levels),
            "`{}` and `{}`: {}".format(*one.example) if one.example else "",
        )
        for name, one in sorted(MEASURES.items())
    ]
    parts = [
        "# Reference",
        "Written by `docs/make_reference.py`: [commands](#commands), [spec keys](#spec-keys), "
        "[concepts](#concepts), [measures](#measures).",
        "## Commands",
        *commands(typer.main.get_command(app), "onefold"),
        "## Spec keys",
        *spec_tables(),
        "## Concepts",
        table(["Concept", "What it is", "Measure", "Parts"], concepts),
        "## Measures",
        "Every measure also has the levels missing, same and swapped.",
        table(["Measure", "What it sees", "Levels", "Example"], measures),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
