"""Find answers that cannot all be true."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence

from onefold.labels.label import DIFFERENT, SAME, LabelError
from onefold.labels.rows import Placed


def find_contradiction(placed: Sequence[Placed]) -> list[Placed]:
    """A "different" and then a chain of "same" between its two rows; empty if there is none."""
    links: dict[int, list[tuple[int, Placed]]] = defaultdict(list)
    for one in placed:
        if one.label.answer == SAME:
            links[one.a].append((one.b, one))
            links[one.b].append((one.a, one))
    groups: dict[int, int] = {}
    for row in links:
        if row not in groups:
            groups |= dict.fromkeys(_reached(links, row), row)
    for one in placed:
        if one.label.answer == DIFFERENT and groups.get(one.a, one.a) == groups.get(one.b, one.b):
            steps, chain, row = _reached(links, one.b), [one], one.a
            while step := steps[row]:
                row = step[0]
                chain.append(step[1])
            return chain
    return []


def _reached(links: dict[int, list[tuple[int, Placed]]], start: int) -> dict[int, tuple[int, Placed] | None]:
    """Each row that chains lead to, with its first step back to `start`."""
    steps: dict[int, tuple[int, Placed] | None] = {start: None}
    waiting = deque([start])
    while waiting:
        row = waiting.popleft()
        for other, label in links.get(row, []):
            if other not in steps:
                steps[other] = row, label
                waiting.append(other)
    return steps


def check_consistent(placed: Sequence[Placed], name: Callable[[int], str] | None = None) -> None:
    """Refuse labels that contradict each other. `name` words a row for the message."""

    def worded(one: Placed) -> str:
        label = one.label
        a, b = (name(one.a), name(one.b)) if name else (label.a, label.b)
        origin = ", ".join(filter(None, (label.place, label.who, label.when)))
        return f"  {a} and {b} are {'the ' * (label.answer == SAME)}{label.answer}" + f" ({origin})" * bool(
            origin
        )

    if chain := find_contradiction(placed):
        raise LabelError(
            "\n".join(
                [
                    "These labels contradict each other:",
                    *map(worded, chain),
                    'Answer one of these pairs again, with "unsure" if need be. The later answer counts.',
                ]
            )
        )
