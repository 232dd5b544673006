"""Choose a row for a column, or for a group of columns, when no rule says how."""

import numpy as np

from onefold.arrays import Array, count_codes, is_among, lookup
from onefold.cleaning import Cleaned
from onefold.concepts.spelling import words
from onefold.measures import Grader, Vocabulary, measure_named
from onefold.measures.name import INITIAL, LOOKALIKE, NICKNAME, PART, SIMILAR, SLIP
from onefold.merging.groups import PLACES
from onefold.merging.ranking import Ranking
from onefold.merging.roster import REAL, Roster, mixed

COMMONER = 3
"""Of two near spellings with equal votes, one that this many times as many entities use is the right one."""
TURNED = 10
"""Two names are in each other's columns when the table makes that this many times as likely."""


def grader(field: Cleaned) -> Grader:
    concept = field.concept
    counts = count_codes(field.codes, len(field.values))
    vocabulary = Vocabulary(field.values, counts, (concept.known,) if concept.known else (), concept.variants)
    return measure_named(field.measure).prepare(vocabulary)


def choose_value(ranking: Ranking, name: str) -> Array:
    """The value of the trusted list, else the one that most rows share, else the survivor's."""
    roster = ranking.roster
    grades, text, fields = roster.grades(name), roster.text(name), roster.own_fields(name)
    if not fields:
        votes = roster.votes_for(words(text)) if text.count() else grades
        return roster.best(grades, ranking.trust, votes, roster.votes_for(text), ranking.merit)
    standing = sum(_standing(roster, field) for field in fields)
    leading = roster.leading(grades, ranking.trust, np.asarray(standing))
    for field in fields:
        if field.measure == "name":
            leading = roster.leading(leading, _better_spelled(ranking, field, leading))
    return roster.best(leading, roster.votes_for(text), ranking.merit)


def choose_group(ranking: Ranking, names: list[str]) -> Array:
    """A row that has the heart of the group: the newest, else the one that agrees most with the others."""
    roster = ranking.roster
    heart = [name for name in names if roster.concept(name) in ("street", "address")] or names
    whole = np.any([roster.grades(name) == REAL for name in heart], axis=0)
    fields = {field.name: field for name in names for field in roster.own_fields(name)}
    votes = [roster.votes(field) * (1 + (field.concept.name == "street")) for field in fields.values()]
    votes += [roster.votes_for(roster.text(name)) for name in names if not roster.own_fields(name)]
    # People move, but a date of birth in three columns is no better for being typed later.
    lasting = all(roster.concept(name) not in PLACES for name in names) and len(fields) == 1
    newest = () if lasting else (ranking.recency,)
    return roster.best(whole, *newest, ranking.trust, np.sum(votes, axis=0), ranking.merit)


def _standing(roster: Roster, field: Cleaned) -> Array:
    """Twice the row's votes. An initial has hardly any, and names in each other's columns lose a tie."""
    votes = 2 * roster.votes(field)
    if field.measure != "name":
        return votes
    codes = field.codes.take(roster.rivals)
    if partner := next((other for other in roster.fields if other.name == field.partner), None):
        others = partner.codes.take(roster.rivals)
        here, there = (_users(roster, one) + 0.5 for one in (field, partner))
        straight = lookup(here, codes, 1) * lookup(there, others, 1)
        turned = (lookup(there, codes, 1) * lookup(here, others, 1) > TURNED * straight) & (codes >= 0)
        # Only a row that has them the other way round shows that this one is wrong.
        at = np.flatnonzero(turned)
        votes[at] -= is_among(mixed(roster.contest[at], codes[at]), np.sort(mixed(roster.contest, others)))
    initial = lookup(field.values.str.len_bytes().to_numpy() == 1, codes, False)
    return np.where(initial, np.minimum(votes, 1), votes)


def _users(roster: Roster, field: Cleaned) -> Array:
    """About how many entities use each value."""
    return count_codes(field.codes.take(roster.first_rows), len(field.values))


def _better_spelled(ranking: Ranking, field: Cleaned, leading: Array) -> Array:
    """Over the rivals: above 0 for the full or the usual form of the name in the best leading row."""
    roster = ranking.roster
    codes = field.codes.take(roster.rivals)
    held = codes.take(roster.best(leading, ranking.merit)).take(roster.contest)
    others = np.flatnonzero(leading & (codes != held) & (codes >= 0) & (held >= 0))
    better = np.zeros(len(codes), np.int64)
    if len(others):
        ours, theirs = codes[others], held[others]
        levels = grader(field)(ours, theirs)
        users = count_codes(field.codes, len(field.values))
        if field.concept.known:
            users = users + COMMONER * field.values.is_in(field.concept.known().implode()).to_numpy()
        lengths = field.values.str.len_bytes().to_numpy()
        usual = users[ours] >= COMMONER * users[theirs]
        fuller = (lengths[ours] > lengths[theirs]) & (users[ours] * COMMONER > users[theirs])
        wins = usual & np.isin(levels, (SLIP, SIMILAR, LOOKALIKE, NICKNAME, PART))
        wins &= (levels != NICKNAME) & (levels != PART) | (lengths[ours] + 1 >= lengths[theirs])
        wins |= fuller & np.isin(levels, (NICKNAME, PART, INITIAL))
        better[others] = wins * users[ours]
    # Unless a rival spelling wins, the holder's stays.
    return np.where(codes == held, 1, 2 * better)
