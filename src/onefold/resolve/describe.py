"""The plan of a run, for people to read."""

from collections.abc import Iterator

from onefold.resolve.matcher import Matcher
from onefold.resolve.prepare import Prepared
from onefold.spec import Pass


def describe_plan(prepared: Prepared, matcher: Matcher) -> Iterator[str]:
    for table in prepared.tables:
        yield f"{table.name}: {table.frame.height:,} rows"
        yield from table.notes
        rows = [["column", "filled", "taken for", "compared as"]]
        for values in table.text():
            column = prepared.spec.column(table.name, values.name)
            fields = [f"{f.name} by {f.measure}" for f in prepared.fields if values.name in f.columns]
            what = (
                f"ignored: {column.reason}"
                if column.ignored
                else " ".join(filter(None, (column.concept, column.part)))
            )
            filled = f"{values.count() / max(len(values), 1):.0%}"
            rows.append([values.name, filled, what, "" if column.ignored else ", ".join(fields) or "nothing"])
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        yield from (("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows)
        yield ""
    yield f"The rows are {prepared.spec.subject}."
    for name, parents in matcher.parents.items():
        if strong := [parent for parent, strength in parents.items() if strength >= 0.3]:
            yield f"{name} counts less when {' or '.join(strong)} agrees."
    yield "Passes:"
    yield from (f"  {number}. {describe_pass(one)}" for number, one in enumerate(matcher.passes, 1))


def describe_pass(one: Pass) -> str:
    if one.method == "all":
        return "every pair"
    if one.method == "tokens":
        return f"each row's {one.window} nearest by rare words"
    same = f" with the same {' and '.join(one.key[: one.block])}" if one.block else ""
    return f"sort by {', '.join(one.key)}; each row meets the next {one.window}{same}"
