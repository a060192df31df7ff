"""Where a country's tile sits on the map."""

from collections.abc import Iterable

# Europe, with each country roughly in its place.
_EUROPE = """
IS .  .  .  NO SE FI .
.  .  .  .  .  .  EE .
IE GB .  .  DK .  LV .
.  .  .  NL DE PL LT .
.  .  BE LU CZ SK UA .
.  .  FR CH AT HU RO .
PT ES .  IT SI HR RS BG
.  .  .  MT .  .  GR CY
"""
_NAMES = """
AT Austria, BE Belgium, BG Bulgaria, CH Switzerland, CY Cyprus, CZ Czechia, CZ Czech Republic,
DE Germany, DK Denmark, EE Estonia, ES Spain, FI Finland, FR France, GB United Kingdom, GB UK,
GR Greece, GR EL, HR Croatia, HU Hungary, IE Ireland, IS Iceland, IT Italy, LT Lithuania,
LU Luxembourg, LV Latvia, MT Malta, NL Netherlands, NO Norway, PL Poland, PT Portugal, RO Romania,
RS Serbia, SE Sweden, SI Slovenia, SK Slovakia, UA Ukraine
"""
_WIDTH = 8
_PLACES = {
    code: (column, row)
    for row, line in enumerate(_EUROPE.strip().splitlines())
    for column, code in enumerate(line.split())
    if code != "."
}
_CODES = {entry.strip()[3:].upper(): entry.strip()[:2] for entry in _NAMES.split(",")}


def place(countries: Iterable[str]) -> dict[str, tuple[int, int]]:
    """A column and a row for each. Countries that are not on the map fill the rows below it."""
    placed: dict[str, tuple[int, int]] = {}
    others = []
    for country in sorted(set(countries)):
        spot = _PLACES.get(_CODES.get(country.upper(), country.upper()))
        if spot and spot not in placed.values():
            placed[country] = spot
        else:
            others.append(country)
    below = max((row for _, row in placed.values()), default=-1) + 1
    return placed | {c: (i % _WIDTH, below + i // _WIDTH) for i, c in enumerate(others)}
