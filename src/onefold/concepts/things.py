"""Things and free text: titles, descriptions, lists, part numbers, categories."""

from onefold.concepts.registry import Concept, Odds, Signs, pattern, register_concept
from onefold.concepts.spelling import code

register_concept(
    Concept(
        "title",
        "What a thing is called: a product, a shop, a book. Part numbers inside it count as rare words.",
        measure="text",
        signs=Signs(
            "title|name|product|item|titel|titre|titulo|bezeichnung|nom|nombre",
            lambda value: value.str.contains(r"[^\d\W]{2}"),
            certainty=0.4,
        ),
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
        odds=Odds(chance=1e-5, inexact=0, differ=0.05, related=0.02, personal=True),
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
        odds=Odds(chance=0.3, inexact=0, differ=0.35, related=0.4),
    )
)
register_concept(
    Concept(
        "word",
        "A short name that is not known to be of a person or a place.",
        signs=Signs(sure=0, admits=lambda facts: facts.words < 1.8, certainty=0.2),
        odds=Odds(chance=0.05, inexact=0.12, differ=0.2),
    )
)
register_concept(
    Concept(
        "text",
        "Any other text.",
        measure="text",
        signs=Signs(sure=0, certainty=0.1),
        odds=Odds(chance=0.005, inexact=0.4, differ=0.15, related=0.4),
    )
)
