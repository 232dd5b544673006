"""Turn the tree of a condition into steps, and say what is wrong with one that makes no sense."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from onefold.arrays import Array
from onefold.errors import SpecError, suggest
from onefold.measures import EXACT, FIRST_LEVEL, MEASURES, MISSING, Measure, measure_named
from onefold.measures.scores import SCORES, usual_score
from onefold.rules.extractors import EXTRACTORS
from onefold.rules.steps import Number, Operands, Test, compared, joined, weighted_mean
from onefold.rules.syntax import Node
from onefold.rules.terms import Term, Terms, day_numbers, is_term

OPPOSITES = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
ARITHMETIC: dict[str, np.ufunc] = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
CONDITIONS = ("same", "differ", "sounds_like", "agrees", "missing", "present")
GAPS = {"difference": None, "days_apart": 1.0, "years_apart": 365.25}
NUMBERS = (*GAPS, "similarity", "phonetic", "abs")


class Compiler:
    """With `one_row`, a bare name is the value in the one row that is looked at."""

    def __init__(self, terms: Terms, *, one_row: bool = False) -> None:
        self.terms, self.one_row = terms, one_row

    def test(self, node: Node, negated: bool = False) -> Test:
        """`not` is pushed down to the comparisons, so that an unknown stays unknown under it."""
        if node.kind == "not":
            return self.test(node.children[0], not negated)
        if node.kind in ("all", "any"):
            tests = [self.test(child, negated) for child in node.children]
            return joined(tests, every=(node.kind == "all") != negated)
        if node.kind == "comparison":
            return self._comparison(node, OPPOSITES[node.word] if negated else node.word)
        if is_term(node):
            recipe = self.terms.of(node).recipe
            raise node.error(f"this is a value, not a condition. Did you mean same({recipe})?")
        if node.kind == "call" and node.word in ("same", "differ"):
            return self._operands(node).equality(equal=(node.word == "same") != negated)
        if node.kind == "call" and node.word == "sounds_like":
            return self._operands(_sounds(node)).equality(equal=not negated)
        if node.kind == "call" and node.word in ("missing", "present"):
            return self._presence(node, negated)
        if _is_graded(node):
            return self._graded(node, None, negated)
        self.number(node)
        raise node.error("this is a number, not a condition. Compare it with another, as in `<= 1`.")

    def number(self, node: Node) -> Number:
        if node.kind == "number":
            return _constant(float(node.word))
        if is_term(node):
            return self._measured(node, lambda term: term.numbers)
        if node.kind == "arithmetic":
            x, y = map(self.number, node.children)
            operate = ARITHMETIC[node.word]
            return Number(lambda *pair: _finite(operate, x.of(*pair), y.of(*pair)), x.cost + y.cost)
        if node.kind == "minus" or (node.kind == "call" and node.word == "abs" and len(node.children) == 1):
            x, sign = self.number(node.children[0]), np.negative if node.kind == "minus" else np.abs
            return Number(lambda *pair: sign(x.of(*pair)), x.cost)
        if node.kind == "call" and node.word in SCORES:
            return self._operands(node).scored(SCORES[node.word])
        if node.kind == "call" and node.word == "phonetic":
            alike = self._operands(_sounds(node)).scored(SCORES["equality"])
            return Number(lambda *pair: 1 - alike.of(*pair))
        if node.kind == "call" and node.word in GAPS:
            return self._gap(node)
        if node.kind == "call" and node.word == "similarity":
            return weighted_mean([self._weighted(child) for child in node.children])
        functions = [*CONDITIONS, *NUMBERS, *SCORES, *MEASURES, "level", "raw", *EXTRACTORS]
        if node.kind == "call" and node.word not in functions:
            raise _at_word(node, f'there is no function "{node.word}". {suggest(node.word, functions)}')
        raise node.error("a number must stand here, such as 2, a.age or edits(city).")

    def similarity(self, node: Node) -> Number:
        """A column by the similarity that suits it, or a similarity that is spelled out."""
        if is_term(node):
            call = replace(node, kind="call", word="similarity", children=(node,))
            return self.usual_similarity(self._operands(call).first)
        if node.kind == "call" and node.word in SCORES and not SCORES[node.word].is_similarity:
            raise node.error("this is a distance. Use a similarity, such as edit_similarity or jaro_winkler.")
        return self.number(node)

    def usual_similarity(self, term: Term) -> Number:
        return Operands(term, term).scored(usual_score(term.measure))

    def _weighted(self, node: Node) -> tuple[Number, float]:
        if node.kind != "weighted":
            return self.similarity(node), 1.0
        if not 0 < (weight := float(node.children[1].word)) < 1e9:
            raise node.children[1].error("give a weight above 0 and below a billion.")
        return self.similarity(node.children[0]), weight

    def _side(self, node: Node) -> int:
        """Which row of the pair a term is taken from."""
        self.terms.of(node)  # refuses what names no column
        name = next(one for one in node.walk() if one.kind == "name")
        if name.side is None and not self.one_row:
            recipe = self.terms.of(name).recipe
            raise name.error(f"say of which row: a.{recipe} or b.{recipe}.")
        return int(name.side == "b")

    def _operands(self, node: Node) -> Operands:
        """The arguments of `f(city)`, `f(a.city, b.town)` or `f(a.city, "Leeds")`."""
        first, *rest = node.children
        if rest and first.kind == "text":
            first, rest = rest[0], [first, *rest[1:]]
        term = self.terms.of(first)
        sided = any(one.side for one in node.walk())
        if (
            len(rest) > 1
            or (not rest and (sided or self.one_row))
            or (rest and not sided and not self.one_row)
        ):
            name = node.word if node.kind == "call" else "same"
            raise node.error(
                f"write {name}(column) for one column of both rows, or name a.column and b.column."
            )
        if not rest:
            return Operands(term, term)
        if rest[0].kind == "text":
            return Operands(term, _literal(rest[0], term), (self._side(first), 0))
        return Operands(term, self.terms.of(rest[0]), (self._side(first), self._side(rest[0])))

    def _comparison(self, node: Node, operator: str) -> Test:
        x, y = node.children
        for call, text in ((x, y), (y, x)):
            if _is_graded(call) and text.kind == "text":
                if operator not in ("=", "!="):
                    raise node.error("levels have no order. Compare them with = or !=.")
                return self._graded(call, text, operator == "!=")
        texts = [one.kind == "text" or is_term(one) for one in (x, y)]
        if all(texts) and operator in ("=", "!="):
            for one in filter(is_term, (x, y)):
                self._side(one)
            return self._operands(node).equality(equal=operator == "=")
        if "text" in (x.kind, y.kind):
            return compared(self._date(x), operator, self._date(y))
        test = compared(self.number(x), operator, self.number(y))
        if x.kind == "call" and x.word in ("edits", "typos") and y.kind == "number" and operator[0] in "<=":
            return joined([self._operands(x).perhaps_within(float(y.word)), test], every=True)
        return test

    def _date(self, node: Node) -> Number:
        if is_term(node):
            return self._measured(node, lambda term: term.days)
        if node.kind != "text":
            return self.number(node)
        if np.isnan(day := day_numbers(pl.Series([node.word]))[0]):
            raise node.error('only numbers and dates have an order. Write 5 without quotes, or "2020-01-31".')
        return _constant(day)

    def _measured(self, node: Node, take: Callable[[Term], Array]) -> Number:
        numbers, side = _numbers(node, self.terms.of(node), take), self._side(node)
        return Number(lambda *pair: numbers.take(pair[side]))

    def _gap(self, node: Node) -> Number:
        operands, unit = self._operands(node), GAPS[node.word]
        take: Callable[[Term], Array] = lambda term: term.days if unit else term.numbers  # noqa: E731
        x, y = (_numbers(node, term, take) for term in (operands.first, operands.second))
        here, there = operands.sides
        return Number(lambda *pair: np.abs(x.take(pair[here]) - y.take(pair[there])) / (unit or 1), 3)

    def _presence(self, node: Node, negated: bool) -> Test:
        """Without a side, `present` is of both rows and `missing` of either."""
        if len(node.children) > 1:
            raise node.error(f"{node.word} takes one column.")
        present = self.terms.of(node.children[0]).codes >= 0
        sides = (self._side(node.children[0]),) * 2 if any(one.side for one in node.walk()) else (0, 1)
        wanted = (node.word == "present") != negated
        return Test(lambda *pair: (present.take(pair[sides[0]]) & present.take(pair[sides[1]])) == wanted)

    def _graded(self, node: Node, level: Node | None, negated: bool) -> Test:
        """Whether a measure of the learned model finds agreement, or the level that is named."""
        operands = self._operands(node)
        measure = measure_named(node.word if node.word in MEASURES else operands.first.measure)
        names = [one.name for one in measure.all_levels]
        if level is None and node.word == "level":
            raise node.error(f'compare the level with its name, as in `= "{names[FIRST_LEVEL]}"`.')
        possible = [names[EXACT], *names[FIRST_LEVEL:]]
        if level and level.word not in possible:
            raise level.error(f'{measure.name} has no level "{level.word}". {suggest(level.word, possible)}')
        wanted = np.array([one.name == level.word if level else one.agrees for one in measure.all_levels])
        wanted ^= negated
        wanted[MISSING] = False
        return _at_levels(operands, measure, wanted)


def _at_levels(operands: Operands, measure: Measure, wanted: Array) -> Test:
    vocabulary, codes = operands.shared()
    grader = cache(lambda: measure.prepare(vocabulary()))

    def holds(left: Array, right: Array) -> Array:
        x, y = codes(left, right)
        levels = np.where((x | y) >= 0, EXACT, MISSING)
        if len(unequal := np.flatnonzero((levels == EXACT) & (x != y))):
            levels[unequal] = grader()(x.take(unequal), y.take(unequal)) + FIRST_LEVEL
        return wanted.take(levels)

    return Test(holds, 15)


def _is_graded(node: Node) -> bool:
    return node.kind == "call" and (node.word in ("agrees", "level") or node.word in MEASURES)


def _sounds(node: Node) -> Node:
    codes = (replace(one, kind="call", word="soundex", children=(one,), side=None) for one in node.children)
    return replace(node, children=tuple(codes))


def _at_word(node: Node, message: str) -> SpecError:
    source, start, _ = node.place
    return source.error(start, start + len(node.word), message)


def _constant(value: float) -> Number:
    return Number(lambda left, _: np.full(len(left), value), 0)


def _finite(operate: np.ufunc, x: Array, y: Array) -> Array:
    with np.errstate(all="ignore"):
        result = operate(x, y)
    return np.where(np.isfinite(result), result, np.nan)


def _numbers(node: Node, term: Term, take: Callable[[Term], Array]) -> Array:
    numbers = take(term)
    if (term.codes >= 0).any() and np.isnan(numbers).all():
        raise node.error(f"{term.recipe} holds no such numbers or whole dates. Use =, != or edits for text.")
    return numbers


def _literal(node: Node, beside: Term) -> Term:
    value = beside.standardise(pl.Series([node.word]))
    if not value.item():
        raise node.error("cleaning leaves nothing of this text. Use missing(a.column) or raw(a.column).")
    return Term("", value, np.zeros(len(beside.codes), np.int32), beside.standardise, beside.measure)
