"""Things and free text: titles, descriptions, lists, part numbers, categories."""

from collections.abc import Mapping

import polars as pl

from onefold.concepts.registry import Concept, Odds, Signs, pattern, register_concept
from onefold.concepts.spelling import code, standard_forms, without, words

NUMERALS = standard_forms("2 ii; 3 iii; 4 iv; 6 vi; 7 vii; 8 viii; 9 ix; vol volume; - the")
VARIANTS = {
    "size": "small|medium|large|xs|xl|xxl|mini|jumbo|left|right|mens|womens",
    "colour": "black|white|red|green|blue|yellow|pink|purple|orange|brown|silver|gold|gr[ae]y",
    "letter": "[b-w]",
}
"""Words that, like numbers, tell the variants of one product apart."""


def _wording(values: pl.Series) -> pl.Series:
    """Words, with a decimal kept in one piece (0.5 is `0p5`, not 5). A unit joins its number."""
    whole = values.str.replace_all(r"(\d)[.,]00?(\D|$)", "$1$2").str.replace_all(
        r"(\d)[.,](\d\d?)(\D|$)", "${1}p$2$3"
    )
    return words(whole, NUMERALS).str.replace_all(r"(\d) (m?[glm]|k[gw]|cm|[gmt]b|oz|lb|v|w)\b", "$1$2")


def _title(values: pl.Series) -> Mapping[str, pl.Series]:
    text = _wording(values).str.replace(r"\b(vol|part|book|chapter|mark|phase) i\b", "$1 1")
    elements = {"title": text}
    for name, choices in VARIANTS.items():
        found = text.str.extract_all(rf"\b(?:{choices})\b").list.unique()
        elements[name] = without(found.list.first(), found.list.len() > 1).str.replace("gray", "grey")
    return elements


for _variant in VARIANTS:
    register_concept(
        Concept(
            _variant,
            f"A product's {_variant}, by itself. It is also read from a title.",
            measure="exact",
            signs=Signs(f"{_variant}|{_variant.replace('ou', 'o')}", pattern(r"[a-z /-]+"), certainty=0.5),
            odds=Odds(chance=0.3, inexact=0, differ=0.002, related=0.1, personal=True),
        )
    )

register_concept(
    Concept(
        "title",
        "What a thing is called: a product, a shop, a book. Part numbers inside it count as rare words.",
        measure="text",
        signs=Signs(
            "title|name|product|item|shop|store|venue name|titel|titre|titulo|bezeichnung|nom|nombre",
            lambda value: value.str.contains(r"[^\d\W]{2}"),
            certainty=0.4,
        ),
        clean=_title,
        odds=Odds(chance=1e-4, inexact=0.55, differ=0.01, related=0.05),
    )
)
register_concept(
    Concept(
        "description",
        "A long text.",
        measure="text",
        signs=Signs(
            "description|desc|abstract|summary|details|notes?|comments?|remarks?|beschreibung",
            lambda value: value.str.contains(r"[^\d\W]{2}"),
            sure=0.8,
            admits=lambda facts: facts.words >= 18,
            certainty=0.6,
        ),
        odds=Odds(chance=1e-3, inexact=0.5, differ=0.25, related=0.2),
    )
)
register_concept(
    Concept(
        "list",
        "Several names or tags in one cell, in any order.",
        measure="text",
        signs=Signs(
            "authors?|tags|keywords|categories|genres|inventors|artists|members",
            lambda value: 0.5 + 0.5 * value.str.contains(r"\w ?(?:[;|]|\*\*) ?\w|\w, .*\w, .*\w, "),
            sure=0.7,
            certainty=0.55,
        ),
        odds=Odds(chance=1e-3, inexact=0.55, differ=0.1, related=0.3),
    )
)
register_concept(
    Concept(
        "part_number",
        "A model, part or catalogue number. One other character is another product.",
        measure="exact",
        signs=Signs(
            "model|modelno|part|mpn|sku|isbn|isbn\\d+|issn|ean|upc|gtin|doi|catalog|catalogue|artikelnummer",
            pattern(r"[^\d]{0,12}\d.{0,30}"),
            certainty=1.2,
        ),
        clean=code,
        odds=Odds(chance=1e-5, inexact=0, differ=0.02, related=0.02, personal=True),
    )
)
register_concept(
    Concept(
        "category",
        "One of a few values.",
        measure="exact",
        signs=Signs(
            sure=0, admits=lambda facts: facts.distinct <= 12 and facts.variety <= 0.5, certainty=0.3
        ),
        odds=Odds(chance=0.3, inexact=0, differ=0.35, related=0.6),
    )
)
register_concept(
    Concept(
        "word",
        "A short name that is not known to be of a person or a place.",
        signs=Signs(sure=0, admits=lambda facts: facts.words < 1.8, certainty=0.2),
        odds=Odds(chance=0.05, inexact=0.12, differ=0.2, related=0.7),
    )
)
register_concept(
    Concept(
        "text",
        "Any other text.",
        measure="text",
        signs=Signs(sure=0, certainty=0.1),
        clean=_wording,
        odds=Odds(chance=0.005, inexact=0.4, differ=0.15, related=0.65),
    )
)
