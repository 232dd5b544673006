"""Why two rows are, or are not, one entity: as plain data, and in plain words."""

from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size

WIDEST_CELL = 36


@dataclass(frozen=True)
class Term:
    """One step towards the score."""

    name: str
    seen: str
    weight: float
    """In log odds: above 0 for one entity, below 0 against."""
    field: int | None = None
    """The position of the field, if the step is one."""
    a: str = ""
    b: str = ""


@dataclass(frozen=True)
class Link:
    a: str
    b: str
    score: float
    probability: float
    rule: str | None


@dataclass(frozen=True)
class Explanation:
    rows: tuple[str, str]
    entity_ids: tuple[int, int]
    score: float
    """The log odds that the two rows by themselves are one entity: the sum of the terms' weights."""
    probability: float
    threshold: float
    compared: bool
    """Whether a pass brought the two together. If not, the score is what they would have had."""
    rule: str | None
    reason: str
    terms: tuple[Term, ...]
    links: tuple[Link, ...]
    """In one entity, the chain from one row to the other. Else the strongest for and against a merge."""

    @property
    def same_entity(self) -> bool:
        return self.entity_ids[0] == self.entity_ids[1]

    def lines(self) -> list[str]:
        (a, b), (first, second) = self.rows, self.entity_ids
        verdict = (
            f"one entity ({first})" if self.same_entity else f"different entities ({first} and {second})"
        )
        table = [("", a, b, "seen", "weight")]
        table += [
            (t.name, t.a, t.b, t.seen, f"{t.weight:+.2f}" if abs(t.weight) >= 0.005 else "")
            for t in self.terms
        ]
        table.append(("Score", "", "", f"probability {percent(self.probability)}", f"{self.score:+.2f}"))
        lines = [f"Rows {a} and {b} are {verdict}.", self.reason, "", *_aligned(table), ""]
        lines.append(
            f"Weights are log odds: + for one entity, - against. A match needs {percent(self.threshold)}."
        )
        if len(self.links) > 1:
            lines += [
                "",
                "Links that joined them:" if self.same_entity else "Links between the two entities:",
            ]
            for link in self.links:
                rule = f', rule "{link.rule}"' if link.rule else ""
                lines.append(
                    f"  {link.a} and {link.b}: {link.score:+.2f} ({percent(link.probability)}){rule}"
                )
        return lines

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def percent(share: float) -> str:
    """Never rounded to a certainty that it is not.

    >>> percent(0.99999), percent(0.5), percent(0.0432)
    ('over 99.9%', '50%', '4.3%')
    """
    return "over 99.9%" if share > 0.999 else "under 0.1%" if share < 0.001 else f"{round(100 * share, 1):g}%"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _aligned(table: list[tuple[str, str, str, str, str]]) -> list[str]:
    rows = [[shortened(" ".join(cell.split()), WIDEST_CELL) for cell in row] for row in table]
    *widths, last = (max(map(cell_len, cells)) for cells in zip(*rows, strict=True))
    return ["  ".join([*map(set_cell_size, row, widths), row[-1].rjust(last)]).rstrip() for row in rows]
