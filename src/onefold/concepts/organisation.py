"""Companies and institutions."""

import polars as pl

from onefold.concepts.registry import Concept, Odds, Signs, register_concept
from onefold.concepts.spelling import standard_forms, words

LEGAL_FORMS = (
    "inc incorporated corp corporation co company ltd limited llc llp lp plc pty pte pvt "
    "gmbh mbh ag kg kgaa ohg ug ev sa sas sarl sl srl spa bv nv ab oy oyj aps asa kk ltda sdn bhd ooo"
)
ABBREVIATIONS = standard_forms(
    "university univ uni universitat universita universite universidad universidade universiteit;"
    "institute inst institut instituto istituto; department dept dep; international intl; national natl nat;"
    "association assn assoc; center centre ctr cntr; laboratory lab labs laboratories; brothers bros;"
    "technology tech technologies; services service svc svcs; manufacturing mfg; management mgmt; group grp;"
    "systems system sys; hospital hosp; school sch schools; saint st; community comm; engineering eng engg;"
    "- the and of und et"
)
ORGANISATION_WORDS = (
    rf"\b(?:{'|'.join(LEGAL_FORMS.split())}|univ\w*|institut\w*|college|schools?|academy|hospital|clinic|bank|"
    "church|cent(?:er|re)|associat\\w+|society|foundation|council|agency|department|dept|group|holdings?|partners|"
    r"services|systems|solutions|industries|enterprises|international|technolog\w+|lab|labs|laborator\w+|trust)\b"
)


FIRM = (
    r"(?i)\w\W+(?:inc|incorporated|corp|corporation|company|ltd|limited|"
    r"llc|llp|plc|pty|gmbh|sarl|srl|& co)\W*$|"
    r"\w\W+(?:university|college|school|hospital|foundation|"
    r"council|association|society|holdings|services)\b"
)
"""What marks a firm among the names of people."""


def clean_firm(values: pl.Series) -> pl.Series:
    # Dots go first, so that "S.A." and "I.B.M." are single words.
    text = words(values.str.replace_all(r"\b(\w)\.", "$1"), ABBREVIATIONS)
    return text.str.replace_all(rf"(?: (?:{'|'.join(LEGAL_FORMS.split())}))+\b", "")


register_concept(
    Concept(
        "organisation",
        "The name of a company or institution, without its legal form and with abbreviations written out.",
        measure="text",
        signs=Signs(
            "company|organi[sz]ation|org|employer|business|firm|firma|vendor|supplier|institution|affiliation|"
            "manufacturer|mfr|brand|publisher|payee|merchant|agency|unternehmen|entreprise|societe|empresa",
            lambda value: 0.2 * value.str.contains("[a-z]{2}") + 0.8 * value.str.contains(ORGANISATION_WORDS),
            plausible=0.15,
            sure=0.45,
            admits=lambda facts: facts.words < 14,
        ),
        clean=clean_firm,
        odds=Odds(chance=0.001, inexact=0.4, differ=0.08, related=0.5),
        swaps_with="organisation",
    )
)
register_concept(
    Concept(
        "firm_name",
        "The name of a row that is a firm, in a list that is mostly of people.",
        measure="text",
        clean=clean_firm,
        odds=Odds(chance=1e-5, inexact=0.3, differ=0.01, related=0.02, personal=True),
    )
)
register_concept(
    Concept(
        "party",
        "Whether a row is a person or a firm, read from a column of names that holds both.",
        measure="exact",
        odds=Odds(chance=0.6, inexact=0, differ=0.002, related=0, personal=True),
    )
)
