"""Places: addresses and their elements, and points on the globe."""

from collections.abc import Mapping

import polars as pl

from onefold.concepts.lexicon import listed
from onefold.concepts.numbers import decimal
from onefold.concepts.registry import Concept, Odds, Signs, pattern, register_concept
from onefold.concepts.spelling import code, fold, standard_forms, without, words

STREET_TYPES = standard_forms(
    "st street str strasse saint; rd road; av avenue ave avenida; blvd boulevard blv bd;"
    "dr drive drv; ln lane;"
    "ct court crt; pl place platz; cl close; cres crescent; ter terrace terr tce; cir circle;"
    "sq square; pkwy parkway; hwy highway; trl trail; wy way; gdns gardens;"
    "cct circuit; pde parade; gr grove; aly alley"
)
UNIT_WORDS = "apt apartment appt flat unit suite ste room rm floor house no nr number bldg building"
STREET_WORDS = STREET_TYPES | standard_forms(
    "n north; s south; e east; w west; ne northeast; nw northwest; se southeast; sw southwest; mt mount;"
    "1st first; 2nd second; 3rd third; 4th fourth; 5th fifth; 6th sixth; 7th seventh; 8th eighth; 9th ninth;"
    f"10th tenth; c calle; - {UNIT_WORDS}"
)
STREET_SIGN = (
    rf"\w+ (?:{'|'.join({*STREET_TYPES, *STREET_TYPES.values()} - {'saint'})})\b|"
    r"\w(?:strasse|str\.|weg|gasse|allee|platz|straat|laan|gatan|vagen|vej)\b|"
    r"\b(?:rue|calle|rua|via|ul|p\.? ?o\.? box)\b"
)
LETTERED_POSTCODE = r"[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{4} ?[a-z]{2}"
POSTCODE = rf"{LETTERED_POSTCODE}|\d{{4,6}}(?:-\d{{3,4}})?"
STREET_HEADERS = "address|addr|address\\d|street|strasse|adresse|anschrift|"
STREET_HEADERS += "direccion|indirizzo|endereco|adres|rue|calle|住所|地址"


def _street(values: pl.Series) -> pl.Series:
    text = words(values, STREET_WORDS)
    # German writes the street's type onto its name.
    return (
        text.str.replace_many(["strasse", "str "], [" st", " st "])
        if text.str.contains("str(?:asse| )").any()
        else text
    )


def _with_number(parts: pl.DataFrame) -> pl.Series:
    order = [part for part in ("number", "whole", "unit") if part in parts]
    return parts.select(pl.concat_str(order, separator=" ", ignore_nulls=True)).to_series()


def _postcode(values: pl.Series) -> pl.Series:
    # The last four digits of a ZIP+4 are so often left out that they would only make disagreement.
    return code(values.str.replace(r"^\s*(\d{4,5})[- ]\d{4}\s*$|^(\d{5})\d{4}$", "$1$2"))


def _address(values: pl.Series) -> Mapping[str, pl.Series]:
    text = fold(values).str.replace_all(r"[\r\n;]+", ",")
    lead = rf"(?:(?:{UNIT_WORDS.replace(' ', '|')}|[\W\d]|\d[a-z]\b)*,)*"
    number_after = r"(?:, *(?:\d{1,3}[a-z]?|(?:apt|flat|unit|suite|ste|#)\W*\w{1,4}) *(?:,|$))?"
    street = text.str.extract(rf"^({lead}[^,]*{number_after})")
    # Without commas, a postcode at the end is the only element that can be told for sure.
    street = street.str.replace(rf"([a-z]{{2}}.* )(?:{LETTERED_POSTCODE}|\d{{5}}(?:-\d{{4}})?) *$", "$1")
    rest = text.str.strip_prefix(street)
    town = rest.str.replace_all(rf"\b(?:{POSTCODE})\b", "").str.extract(r"^\W*([^,]+)")
    return {
        "street": _street(street),
        "city": words(town.str.replace(r" [a-z]{2} *$", "")),
        "postcode": _postcode(rest.str.extract(rf"\b({POSTCODE})\b")),
    }


def _point(values: pl.Series) -> pl.Series:
    halves = values.str.extract_all(r"-?\d+(?:\.\d+|,\d+\b)?")
    north, east = (decimal(halves.list.get(i, null_on_oob=True), thousands=False).round(5) for i in (0, 1))
    # 0, 0 is where programs put what they could not find.
    return without(north.cast(pl.String) + " " + east.cast(pl.String), (north == 0) & (east == 0))


def _looks_like_street(value: pl.Expr) -> pl.Expr:
    numbered = value.str.contains(r"^\d{1,5}[a-z]?,? +(?:[a-z.]+ |\d+(?:st|nd|rd|th)\b|[a-z]{3})")
    signed = value.str.contains(STREET_SIGN) & (value.str.len_bytes() < 120)
    return pl.max_horizontal(
        signed.cast(pl.Float32), 0.7 * numbered, 0.2 * value.str.contains(r"^[^@]*[a-z]{3}[^@]*$")
    )


def _within(*finer: str) -> dict[str, float]:
    return dict.fromkeys(finer, 0.9)


register_concept(
    Concept(
        "street",
        "A street with its house and flat numbers.",
        measure="street",
        signs=Signs(
            f"(?:{STREET_HEADERS})(?! (?:type|city|town|state|country))",
            _looks_like_street,
            plausible=0.17,
            sure=0.55,
            certainty=1.4,
        ),
        clean=_street,
        # People move house, but the branches of a chain differ in little else.
        odds=Odds(2e-5, 0.2, 0.15, 0.8, for_things=Odds(2e-5, 0.3, 0.025, 0.1, personal=True)),
        parts=("number", "unit"),
        assemble=_with_number,
        swaps_with="street",
    )
)
register_concept(
    Concept(
        "address",
        "A whole address in one cell, split into street, city and postcode.",
        signs=Signs(
            STREET_HEADERS,
            lambda value: (
                value.str.contains(
                    r"^[^@]*[a-z]{3}[^@]*[,\n][^@]*[a-z]{3}[^\d]*(?:$|\d{4}|\d[a-z\d]? ?\d[a-z]{2})"
                )
                * pl.max_horizontal(_looks_like_street(value), 0.6 * value.str.contains(r"\d"))
            ),
            plausible=0.3,
            sure=0.62,
            certainty=2.0,
        ),
        clean=_address,
    )
)
register_concept(
    Concept(
        "postcode",
        "A postal code.",
        measure="code",
        signs=Signs(
            "zip|zipcode|zip\\d|post ?code|postal|plz|postleitzahl|^cp$|^cap$|cep|pin ?code|postnummer",
            lambda value: pl.max_horizontal(
                1.0 * pattern(LETTERED_POSTCODE)(value), 0.8 * pattern(POSTCODE)(value)
            ),
            plausible=0.1,
            sure=0.7,
            admits=lambda facts: facts.shares["postcode"] > 0.82 or facts.variety < 0.9 or facts.filled < 200,
        ),
        clean=_postcode,
        odds=Odds(chance=0.002, inexact=0.04, differ=0.12, related=0.85, follows=_within("street")),
    )
)
register_concept(
    Concept(
        "city",
        "A city, town or district.",
        signs=Signs(
            "city|town|suburb|locality|village|municipality|birth ?place|place of birth|ort|"
            "wohnort|stadt|ville|ciudad|citta|cidade|plaats|woonplaats",
            lambda value: listed(value, "city"),
            plausible=0,
            sure=0.4,
            certainty=1.4,
        ),
        odds=Odds(chance=0.03, inexact=0.06, differ=0.1, related=0.85, follows=_within("street", "postcode")),
    )
)
register_concept(
    Concept(
        "region",
        "A state, province or county.",
        signs=Signs(
            "state|province|county|region|canton|bundesland|provincia|estado",
            lambda value: listed(value, "region") & (value != "no"),
            plausible=0,
            sure=0.6,
            certainty=1.6,
        ),
        clean=code,
        measure="exact",
        odds=Odds(
            chance=0.15, inexact=0, differ=0.08, related=0.9, follows=_within("street", "postcode", "city")
        ),
    )
)
register_concept(
    Concept(
        "country",
        "A country.",
        signs=Signs(
            "country|nationality|land|pays|pais|paese",
            lambda value: listed(value, "country"),
            0,
            0.6,
            certainty=1.7,
        ),
        odds=Odds(
            chance=0.5,
            inexact=0.05,
            differ=0.08,
            related=0.9,
            follows=_within("street", "postcode", "city", "region"),
        ),
    )
)
register_concept(
    Concept(
        "coordinates",
        "A latitude and a longitude, in one column or two.",
        measure="globe",
        signs=Signs(
            "coordinates|coords|lat ?(?:lon|lng|long)|geo|gps|location",
            pattern(r"\(?-?\d{1,2}\.\d+[,; ]+-?\d{1,3}\.\d+\)?"),
            sure=0.8,
            certainty=1.9,
        ),
        clean=_point,
        odds=Odds(chance=0.001, inexact=0.4, differ=0.08, related=0.7),
        parts=("latitude", "longitude"),
        assemble=lambda parts: parts["latitude"] + "; " + parts["longitude"],
    )
)
