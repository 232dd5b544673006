"""Give each column its field, so that columns of different sources that hold the same thing meet."""

import math
import re
from dataclasses import replace
from functools import cache

from onefold.concepts import CONCEPTS
from onefold.profiling.facts import Seen
from onefold.profiling.together import Reading
from onefold.tables import free_name

LOOSE = {
    "title",
    "description",
    "list",
    "organisation",
    "text",
    "word",
    "category",
    "city",
    "region",
    "country",
}
CODES = {
    "identifier",
    "official_id",
    "code",
    "number",
    "part_number",
    "postcode",
    "phone",
    "amount",
    "category",
    "word",
}
"""Within each of these sets, a sample can make one concept look like another."""


def assign_fields(readings: list[Reading]) -> None:
    """Name a field for each column that has none. The largest source leads."""
    pieces = cache(_pieces)
    fields: dict[str, tuple[Seen, str]] = {}
    for reading in sorted(readings, key=lambda one: -one.seen[0].facts.rows if one.seen else 0):
        used = [s for s in reading.seen if not reading.taken[s.name].ignored]
        own = {field for s in used if (field := reading.taken[s.name].field)}
        offers = []
        for seen in used:
            if not (column := reading.taken[seen.name]).field:
                for field, (other, concept) in fields.items():
                    a, b = pieces(seen), pieces(other)
                    overlap = len(a & b) / max(min(len(a), len(b)), 1)
                    score = _likeness(seen, str(column.concept), other, concept, overlap)
                    offers.append((-score, seen.position, field, seen))
        for score, _, field, seen in sorted(offers, key=lambda offer: offer[:3]):
            column = reading.taken[seen.name]
            if -score >= 0.5 and field not in own and not column.field:
                own.add(field)
                concept = str(column.concept) if seen.name in reading.fixed else fields[field][1]
                reading.taken[seen.name] = replace(column, field=field, concept=concept)
        for seen in used:
            column = reading.taken[seen.name]
            if not (name := column.field):
                # The elements of a name or an address fill the fields named after their concepts.
                taken = {*fields, *own, *CONCEPTS} - ({column.concept} - {*fields, *own})
                name = str(column.concept) if column.part else free_name(seen.name, taken)
                reading.taken[seen.name] = replace(column, field=name)
            if not column.part:
                fields.setdefault(name, (seen, str(column.concept)))


def _pieces(seen: Seen) -> frozenset[str]:
    return frozenset(word for value in seen.sample for word in re.findall(r"[^\W_]+", value.lstrip("0")))


def _likeness(seen: Seen, concept: str, other: Seen, other_concept: str, overlap: float) -> float:
    """How likely two columns hold the same thing; from 0.5 they are taken to."""
    concepts = {concept, other_concept}
    if len(concepts) > 1 and not (concepts <= LOOSE or concepts <= CODES):
        return 0.6 * (seen.facts.header == other.facts.header and not re.search(r"\d$", seen.facts.header))
    ours, theirs = set(seen.facts.header.split()), set(other.facts.header.split())
    header = len(ours & theirs) / max(len(ours | theirs), 1)
    if re.search(r"\d$", seen.facts.header):
        header *= 0.3  # "column 4" says where it stands, not what it holds
    same_kind = len(concepts) == 1 and concept not in ("text", "word", "category", "number")
    lengths = sorted((seen.facts.words, other.facts.words))
    return header + 0.5 * same_kind + 2 * overlap * math.sqrt(lengths[0] / max(lengths[1], 1))
