"""Names and place words, from the Faker (MIT) and nicknames (Apache-2.0) packages."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module

# Faker's list for the United States stops at 1,000 surnames. These add the long tail, with its
# accents and apostrophes.
_RARE_SURNAME_LOCALES = ("de_DE", "en_GB", "en_IE", "en_IN", "es_MX", "fr_FR", "it_IT", "sv_SE")
_RARE_SURNAME_SHARE = 0.35


@dataclass(frozen=True)
class Vocabulary:
    """Word lists. A number beside a name is its relative frequency."""

    female_names: dict[str, float]
    male_names: dict[str, float]
    surnames: dict[str, float]
    nicknames: dict[str, list[str]]
    place_stems: list[str]
    town_prefixes: list[str]
    town_endings: list[str]
    zip_ranges: dict[str, tuple[int, int]]


@cache
def load_vocabulary() -> Vocabulary:
    """Read the lists. The packages are imported here, so that only `generate` pays for them."""
    from faker.providers.address.en_US import Provider as Places
    from faker.providers.person.en_US import Provider as Names
    from nicknames import NickNamer

    female, male = dict(Names.first_names_female), dict(Names.first_names_male)
    common = dict(Names.last_names)
    namer = NickNamer()
    # Sets are sorted throughout: their order changes from one process to the next.
    nicknames = {name: sorted(map(str.title, namer.nicknames_of(name))) for name in female | male}
    return Vocabulary(
        female_names=female,
        male_names=male,
        surnames=_with_rare_surnames(common),
        nicknames={name: short for name, short in nicknames.items() if short},
        place_stems=list(common),
        town_prefixes=list(Places.city_prefixes),
        town_endings=list(Places.city_suffixes),
        zip_ranges={state: Places.states_postcode[state] for state in Places.states_abbr},
    )


def _with_rare_surnames(common: dict[str, float]) -> dict[str, float]:
    rare: set[str] = set()
    for locale in _RARE_SURNAME_LOCALES:
        rare.update(import_module(f"faker.providers.person.{locale}").Provider.last_names)
    rare -= common.keys()
    scale = (1 - _RARE_SURNAME_SHARE) / sum(common.values())
    weights = {name: weight * scale for name, weight in common.items()}
    return weights | dict.fromkeys(sorted(rare), _RARE_SURNAME_SHARE / len(rare))
