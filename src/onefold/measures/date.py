"""Compare dates, written `yyyymmdd` with 00 for an unknown part and `~` after an estimated year."""

import polars as pl

from onefold.arrays import Array
from onefold.kernel import kernel
from onefold.measures.edits import edits
from onefold.measures.registry import (
    DIFFERENT,
    Grader,
    Level,
    Measure,
    Vocabulary,
    kernel_grader,
    register_measure,
)

SLIP, SAME_MONTH, SAME_YEAR, ONE_PART, TWO_SLIPS, NEXT_YEAR, NEAR_YEAR, GENERATION, UNLIKE = range(9)


def _prepare(vocabulary: Vocabulary) -> Grader:
    numbers = vocabulary.values.str.slice(0, 8).cast(pl.Int64, strict=False).fill_null(0)
    return kernel_grader(_grade, *vocabulary.spelling, numbers.to_numpy(writable=True))


@kernel
def _grade(
    letters: Array, starts: Array, numbers: Array, masks: Array, left: Array, right: Array, out: Array
) -> None:
    for pair in range(len(out)):
        x, y = left[pair], right[pair]
        if numbers[x] < numbers[y]:
            x, y = y, x
        years = numbers[x] // 10000 - numbers[y] // 10000
        month, other_month = numbers[x] // 100 % 100, numbers[y] // 100 % 100
        day, other_day = numbers[x] % 100, numbers[y] % 100
        # Someone aged 20 in 1990 was born in 1970 or the year before.
        if years and starts[x + 1] - starts[x] > 8:
            years -= 1
        level = UNLIKE
        if day and other_day:
            distance = edits(letters, starts[x], starts[x + 1], starts[y], starts[y + 1], masks)
            if distance == 1 or (years == 0 and day == other_month and month == other_day):
                level = SLIP
            elif (years == 0) + (month == other_month) + (day == other_day) == 2:
                level = ONE_PART
            elif distance == 2:
                level = TWO_SLIPS
        elif years == 0 and not (month and other_month):
            level = SAME_YEAR
        elif years == 0 and month == other_month:
            level = SAME_MONTH
        if level == UNLIKE and years <= 50:
            level = (
                NEXT_YEAR
                if years <= 1
                else NEAR_YEAR
                if years <= 3
                else GENERATION
                if years >= 16
                else UNLIKE
            )
        out[pair] = level


register_measure(
    Measure(
        name="date",
        summary="Slips, day and month swapped, dates known only in part, and years apart.",
        levels=(
            Level("one slip", share=0.6, chance=0.001, agrees=True),
            Level("same month", share=0.08, chance=0.0002, agrees=True, vague=True),
            Level("same year", share=0.12, chance=0.003, agrees=True, vague=True),
            Level("one part differs", share=0.1, chance=0.004),
            Level("two slips", share=0.04, chance=0.012),
            Level("within a year", share=0.06, chance=0.04),
            Level("within three years", share=0.02, chance=0.06),
            Level("a generation apart", share=0.02, chance=0.45),
            DIFFERENT,
        ),
        prepare=_prepare,
        example=("19840217", "19840271", "one slip"),
        vague=lambda value: value.str.slice(6, 2) == pl.lit("00"),
    )
)
