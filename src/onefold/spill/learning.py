"""Learn one model for the whole table from a sample of it."""

from collections.abc import Iterator
from copy import copy
from functools import partial

import numpy as np
import polars as pl

from onefold.arrays import Array, is_among, pack_pairs, unpack_pairs
from onefold.comparison import Comparer, Sample, Sampler
from onefold.comparison.sampling import CANDIDATE_DRAWS
from onefold.decision import Learner, Model, Witness
from onefold.resolve.fit import fit
from onefold.resolve.job import matcher_for
from onefold.spill.engine import DRIVER, Engine, Held, Piece, Shuffle, is_drawn
from onefold.spill.layout import Layout
from onefold.spill.rows import Part, census
from onefold.spill.weighing import company


def _draw(layout: Layout, rate: float, held: Held) -> Iterator[Piece]:
    """Some candidates with their rows, and all those between rows of the sample."""
    if "pairs" not in held:
        return
    rows, pairs = company(held), held["pairs"]
    drawn = pairs.filter(is_drawn(pairs.hash_rows().to_numpy(), rate))
    sampled = rows["id"].filter(layout.is_sampled(rows["row"].to_numpy())).implode()
    yield Piece("drawn", DRIVER, drawn)
    yield Piece(
        "rows", DRIVER, rows.filter(pl.col("id").is_in(pl.concat([drawn["a"], drawn["b"]]).implode()))
    )
    yield Piece("known", DRIVER, pairs.filter(pl.col("a").is_in(sampled) & pl.col("b").is_in(sampled)))


def learn(engine: Engine, inputs: list[Shuffle], layout: Layout, sample: pl.DataFrame, found: int) -> Model:
    """`inputs` hold the rows, their guests and their `found` pairs."""
    if layout.things:
        spec = layout.spec
        matcher = matcher_for(Part(layout, sample).local, spec, layout.parents)
        return fit(matcher, [spec.source(table.name).unique for table in layout.inputs.tables])
    rate = min(CANDIDATE_DRAWS / max(found, 1), 1)
    told = engine.collect(engine.run(partial(_draw, layout, rate), *inputs))
    a, b, stands_for = _strangers(Part(layout, sample), told)
    rows = pl.concat([sample.filter(pl.col("id").is_in(np.append(a, b))), *told.each("rows")])
    part = Part(layout, rows.unique("id").sort("row"))
    candidates = part.pairs(*told.numbers("drawn", "a", "b"))
    pairs = np.append(candidates, pack_pairs(part.records_of(a), part.records_of(b)))
    weights = np.append(np.full(len(candidates), 1 / rate), stands_for)

    records, comparer = part.records, Comparer(part.records)
    left, right = unpack_pairs(pairs)
    levels = comparer.levels(left, right)
    equal = (records.codes[left] == records.codes[right]) & (records.codes[left] >= 0)
    evidence = Witness(comparer, layout.parents).observe(left, right, levels)
    whole = copy(comparer)
    whole.records = census(layout, records)
    drawn = Sample(pairs, levels, equal, weights, 1 / rate)
    learned = Learner(whole, layout.parents, evidence, drawn, things=False).fit()
    return Model(layout.spec, {f.name: f.measure for f in layout.fields}, layout.parents, learned, None)


def _strangers(part: Part, told: Held) -> tuple[Array, Array, Array]:
    """Pairs of ids from the sample that are no candidates, and how many of the table's each stands for."""
    drawn = Sampler(Comparer(part.records)).sample()
    kept = ~is_among(drawn.pairs, part.pairs(*told.numbers("known", "a", "b")))
    left, right = unpack_pairs(drawn.pairs[kept])
    return part.ids[left], part.ids[right], drawn.weights[kept] / part.layout.share**2
