"""The classic passes: hash-merge, fixed and dynamic windows, and clusters of keys."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from onefold.arrays import Array, coded, grouped, lookup
from onefold.candidates.key_clusters import cluster_keys
from onefold.candidates.key_order import key_order
from onefold.candidates.sweeps import Sweep
from onefold.cleaning import Records
from onefold.measures import Vocabulary
from onefold.measures.scores import edit_similarity
from onefold.rules import Term, Terms
from onefold.rules.steps import SLACK
from onefold.rules.syntax import Node
from onefold.spec import Pass


def with_key(one: Pass, records: Records) -> Pass:
    """An artificial key without columns takes all that count and vary, in the input's order."""
    counted = {name for field in records.fields for name in field.columns}
    columns = [name for name, column in records.written.items() if name in counted and len(column.values) > 1]
    return one if one.key else replace(one, key=tuple(columns))


def key_parts(one: Pass, terms: Terms, title: str) -> list[Term]:
    nodes = [terms.node(text, title) for text in one.key]

    def artificial(node: Node) -> Node:
        raw = Node("call", "raw", (node,), place=node.place) if node.word in terms.records.written else node
        return Node("call", "lower", (raw, Node("number", str(one.letters))), place=node.place)

    return [terms.of(artificial(node) if one.letters else node) for node in nodes]


def keys_of(parts: Sequence[Term], records: Array) -> pl.Series:
    """The parts of each record's key, run together. A missing part adds nothing."""
    pieces = [part.values.extend_constant("", 1).gather(part.codes.take(records)) for part in parts]
    return pl.select(pl.concat_str([pl.lit(piece) for piece in pieces])).to_series()


def buckets(codes: Sequence[Array]) -> Array:
    """Equal numbers for exactly those places that are equal in all `codes`."""
    numbers, size = np.zeros(len(codes[0]), np.int64), 1
    for part in codes:
        choices = int(part.max(initial=0)) + 2
        if size * choices >= 1 << 62:
            numbers, size = np.unique(numbers, return_inverse=True)[1], len(numbers)
        numbers, size = numbers * choices + part + 1, size * choices
    return numbers


def sweep_of(one: Pass, parts: Sequence[Term], records: Array, spend: Callable[[int], None]) -> Sweep:
    """The pass over `records`, whose order settles ties. A record with an empty key stays out."""
    equal = parts if one.method == "hash" else parts[: one.equal_parts]
    present = [part.codes.take(records) >= 0 for part in equal or parts]
    records = records[np.all(present, axis=0) if equal else np.any(present, axis=0)] if parts else records[:0]
    if not len(records):
        return Sweep.within(records, records)
    blocks = buckets([part.codes.take(records) for part in equal] or [np.zeros_like(records)])
    if len(equal) == len(parts) and one.method in ("hash", "sorted"):
        order = np.argsort(blocks, kind="stable")
        return Sweep.within(records[order], blocks[order], None if one.method == "hash" else one.window)
    if one.method == "clusters":
        distinct = coded(keys_of(parts, records))
        clusters = lookup(cluster_keys(distinct.values, int(one.distance or 0), spend), distinct.codes)
        if equal:
            clusters = np.unique(
                buckets([clusters, *(p.codes[records] for p in equal)]), return_inverse=True
            )[1]
        order = grouped(clusters.astype(np.int32), len(records))[0]
        return Sweep.within(records[order], clusters[order])
    codes = np.column_stack([part.codes.take(records) for part in parts])
    order = key_order([part.vocabulary.spelling for part in parts], codes)
    if equal:
        order = order[np.argsort(blocks[order], kind="stable")]
    sweep = Sweep.within(records[order], blocks[order], one.widest or one.window)
    return _narrowed(sweep, keys_of(parts, sweep.order), one, spend) if one.method == "dynamic" else sweep


def _narrowed(widest: Sweep, keys: pl.Series, one: Pass, spend: Callable[[int], None]) -> Sweep:
    """Beyond the fixed window, each record goes on until it meets a key that is too far from its own."""
    similarity = edit_similarity(Vocabulary(keys, np.ones(len(keys), np.int64)))
    reach = np.minimum(widest.reach, min(one.window, len(keys)))
    going = np.arange(len(keys), dtype=np.int32)
    while len(going := going[reach[going] < widest.reach[going]]):
        spend(len(going))
        following = (going + reach[going] + 1).astype(np.int32)
        going = going[1 - similarity(going, following) <= (one.distance or 0) + SLACK]
        reach[going] += 1
    return Sweep(widest.order, reach)
