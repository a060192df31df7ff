"""Read a column of numbers, with a decimal point or comma and any mark between thousands."""

import re
import unicodedata

from debate.errors import InputError

_SPACING = re.compile("(?<=\\d)[ '\u2019](?=\\d{3}(?!\\d))")
_FORMS = {
    point: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:\{thousands}\d{{2,3}})*\{thousands}\d{{3}})"
        rf"(?:\{point}\d*)?|\{point}\d+)(?:e[-+]?\d{{1,2}})?"
    )
    for point, thousands in (".,", ",.")
}


class Numbers:
    """A cell such as 1.977 has two readings, between which the rest of the column decides."""

    def __init__(self) -> None:
        self._points: set[str] = set()
        self._doubtful: dict[str, str] = {}
        self._has_hundreds = False

    def read(self, cell: str, place: str) -> dict[str, float]:
        """Return the number under each decimal mark that gives one. Empty if it is no number."""
        text = unicodedata.normalize("NFKC", cell).casefold().strip("%$€£ ")
        text = _SPACING.sub("", text).replace("\u2212", "-")
        readings = {
            point: float(text.replace(thousands, "").replace(point, "."))
            for point, thousands in (".,", ",.")
            if _FORMS[point].fullmatch(text)
        }
        if len(readings) == 1:
            self._points.update(readings)
        elif len(set(readings.values())) == 2:
            mark = "comma" if "," in text else "point"
            self._doubtful.setdefault(mark, f"{place}: the {mark} in the outcome {cell!r}")
        elif readings:
            self._has_hundreds |= abs(readings["."]) >= 100
        return readings

    def decimal_mark(self) -> str:
        """Return that of the column, once all of it is read."""
        if len(self._points) == 1:
            return next(iter(self._points))
        # Beside 950, 1.200 may well be more.
        is_plain = not (self._points or self._has_hundreds)
        for mark, where in self._doubtful.items():
            if mark == "comma" or not is_plain:
                raise InputError(
                    f"{where} may mark thousands or decimals. Write the numbers with no mark "
                    "between thousands, and one of them with two decimals."
                )
        return "."
