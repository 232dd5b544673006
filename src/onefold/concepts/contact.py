"""Ways to reach or identify an entity: phone, e-mail, web address, identifier."""

import polars as pl

from onefold.concepts.registry import Concept, Odds, Signs, pattern, register_concept
from onefold.concepts.spelling import code, fold, latin, meaningful, without

PHONE_DIGITS = 9
"""The last digits of a number are the same with or without a country code or a trunk zero."""
FILLER_NUMBER = "^(?:" + "|".join(f"{digit}{{6,}}" for digit in range(10)) + "|1?234567890?|9?876543210?)$"
CODE = pattern(r"[a-z\d_./#-]*\d[a-z\d_./#-]*(?: [a-z]?\d+[a-z]?)*")
NO_MAILBOX = (
    r"^(?:no|none|n\W?a|null|unknown|test|x+|noemail|no\W(?:e\W?)?mail|nomail|no\W?reply|donotreply)(?:@|$)"
)


def _phone(values: pl.Series) -> pl.Series:
    digits = (
        latin(values)
        .str.replace_all(r"(?i)\.0$|(?:x|ext|#)\W*[0-9]{1,5}\s*$|[^0-9]", "")
        .str.tail(PHONE_DIGITS)
    )
    return without(digits, (digits.str.len_bytes() < 5) | digits.str.contains(FILLER_NUMBER))


def _email(values: pl.Series) -> pl.Series:
    text = fold(values)
    if text.str.contains(r"[\s<:+]").any():
        text = text.str.replace_all(r"^.*<|>.*$|mailto:|\s", "").str.replace(r"\+[^@]*@", "@")
    return without(
        text, (text.str.len_bytes() < 6) | text.str.contains(NO_MAILBOX) | ~text.str.contains("[@.]")
    )


def _url(values: pl.Series) -> pl.Series:
    text = (
        fold(values)
        .str.strip_chars()
        .str.replace_all(r"^(?:\w+://)?(?:www\.)?|/?(?:index\.\w+)?(?:#.*)?$", "")
    )
    return without(text, ~text.str.contains(".", literal=True))


def _identifier(values: pl.Series) -> pl.Series:
    text = code(values)
    # Spreadsheets round long numbers to this form, which makes different ones equal.
    rounded = values.str.contains(r"^\d[.,]\d+[eE]\+\d+$")
    return meaningful(without(text, text.str.contains(FILLER_NUMBER) | rounded))


register_concept(
    Concept(
        "phone",
        "A telephone number, with or without its country code.",
        measure="code",
        signs=Signs(
            "phone\\d?|telephone|tel|mobile|mob|cell|fax|telefon|telefono|telefone|telefoon|handy|portable|msisdn|"
            r"\w*[電电][話话]\w*",
            lambda value: (
                pattern(r"\+?(?:[-. /()]*\d){7,15}(?: ?(?:x|ext).*)?")(value)
                * (0.5 + 0.5 * value.str.contains(r"^[+(]|^0\d{9,10}$|\d{3}\D+\d{3}\D+\d{4}|^0\d+[ /]"))
            ),
            plausible=0.1,
            sure=0.58,
            certainty=1.3,
        ),
        clean=_phone,
        odds=Odds(chance=1e-6, inexact=0.04, differ=0.2, related=0.6),
        identifying=True,
        swaps_with="phone",
    )
)
register_concept(
    Concept(
        "email",
        "An e-mail address.",
        measure="email",
        signs=Signs(
            "e ?mail\\d?|mail|courriel|correo", pattern(r".*[^@\s]@[^@\s]+\.[^@\s]+ *"), 0.1, 0.5, certainty=2
        ),
        clean=_email,
        odds=Odds(
            chance=1e-6,
            inexact=0.1,
            differ=0.15,
            related=0.08,
            personal=True,
            follows={"given_name": 0.01, "family_name": 0.01},
        ),
        identifying=True,
        swaps_with="email",
    )
)
register_concept(
    Concept(
        "url",
        "A web address.",
        measure="exact",
        signs=Signs(
            "url|web|website|homepage|domain|link",
            pattern(r"(?:https?://|www\.)\S+|[a-z0-9-]+\.(?:com|org|net|io|edu|gov|co\.uk|de|fr)\S*"),
            plausible=0.3,
            sure=0.6,
            certainty=1.8,
        ),
        clean=_url,
        odds=Odds(chance=1e-4, inexact=0, differ=0.15, related=0.5),
    )
)
register_concept(
    Concept(
        "identifier",
        "A number or code given to an entity: a customer, account or passport number.",
        measure="code",
        signs=Signs(
            "id|no|nr|num|number|nummer|key|ref|code|mrn|passport|licen[cs]e|tax|iban|account|uuid|guid",
            CODE,
            plausible=0.7,
            certainty=0.7,
        ),
        clean=_identifier,
        odds=Odds(chance=1e-6, inexact=0.04, differ=0.1, related=0.01, personal=True),
        identifying=True,
    )
)
register_concept(
    Concept(
        "official_id",
        "A number that an entity has only one of: a national, health, tax or chassis number.",
        measure="code",
        signs=Signs(
            "ssn|social security|national (?:id|insurance)|nino|nhs|dni|nif|cpf|cnpj|bsn|pesel|aadhaar|cnic|"
            "vin|serial|imei|tax ?id|vat|ein|lei|duns",
            CODE,
            plausible=0.7,
            certainty=0.9,
        ),
        clean=_identifier,
        odds=Odds(chance=1e-6, inexact=0.04, differ=0.001, related=0.01, personal=True),
        like="identifier",
        identifying=True,
    )
)
register_concept(
    Concept(
        "code",
        "A long number or code of unknown meaning, which relatives may share.",
        measure="code",
        signs=Signs(
            looks=CODE,
            sure=0.8,
            admits=lambda facts: facts.variety > 0.2 and not facts.middle < 1000,
            certainty=0.7,
        ),
        clean=_identifier,
        odds=Odds(chance=1e-5, inexact=0.04, differ=0.15, related=0.3),
        identifying=True,
    )
)
