"""Dates as people write them."""

import datetime
import re

_MONTHS = (
    "jan|ene|gen",
    "feb|fév|fev",
    "mar|mär|mrt|maa",
    "apr|avr|abr",
    "may|mai|mei|mag",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|aoû|aou|ago",
    "sep|set",
    "oct|okt|out|ott",
    "nov",
    "dec|dez|déc|dic",
)
_MONTH_NAMES = (
    "January February March April May June July August September October November December",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_NAME = r"(?P<month>[^\W\d_]{3,10})\.?"
_GAP = r"(?:[-/., ]+(?:(?:of|de) )?)"
_FORMS = (
    r"(?P<year>\d{4}) ?[-/._年년 ] ?(?P<month>\d\d?) ?[-/._月월 ] ?(?P<day>\d\d?)",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
    rf"(?P<year>\d{{4}}){_GAP}{_NAME}{_GAP}{_DAY}",
    rf"{_DAY}{_GAP}?{_NAME}{_GAP}?(?P<year>\d{{4}})",
    rf"{_NAME}{_GAP}{_DAY}{_GAP}(?P<year>\d{{4}})",
    rf"{_DAY}[- ]{_NAME}[- ](?P<year>\d\d)",
    r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4}|\d\d)",
)
_UNORDERED = r"(?<![\d-])(\d\d?)[-/](\d\d?)[-/](\d{4}|(?<=/)\d\d)(?!\d)"
_DASHES = str.maketrans("‐‑‒–—−\u00a0\u202f", "------  ")


def parse_date(text: str, day_first: bool | None = None) -> str | None:
    """The first date in `text` as YYYY-MM-DD. One like 01/02/2024 needs `day_first`."""
    text = text[:200].translate(_DASHES)
    for form in _FORMS:
        for found in re.finditer(rf"(?<!\d){form}(?!\d)", text):
            if date := _date(found["year"], found["month"], found["day"]):
                return date
    if not (parts := re.search(_UNORDERED, text)):
        return None
    first, second, year = parts.groups()
    readings = {True: _date(year, second, first), False: _date(year, first, second)}
    possible = set(filter(None, readings.values()))
    if len(possible) == 1:
        return possible.pop()
    return None if day_first is None else readings[day_first]


def is_only_date(text: str) -> bool:
    text = text.translate(_DASHES).strip("*_ 日일")
    return any(re.fullmatch(form, text) for form in _FORMS) and parse_date(text) is not None


def is_period(text: str) -> bool:
    """Whether `text` gives only a year, a quarter or a month, which is vague but not wrong."""
    found = re.fullmatch(r"(?:(\w+)\.?[-/ ,]+)?(?:19|20)\d\d(?:[-/ ](\w+))?", text.translate(_DASHES))
    parts = [part for part in found.groups() if part] if found else []
    return bool(found and len(parts) < 2) and all(
        re.fullmatch("(?i)q[1-4]", part) or _date("2000", part, "1") for part in parts
    )


def spelled_like(date: str, sample: str) -> str:
    """`date` as `sample` writes one, if that has dots or spells its month out."""
    day = datetime.date.fromisoformat(date)
    if re.fullmatch(r"\d\d\.\d\d\.\d{4}", sample):
        return f"{day:%d.%m.%Y}"
    found = next(filter(None, (re.fullmatch(form, sample) for form in _FORMS[3:5])), None)
    calendars = [names for names in _MONTH_NAMES if found and found["month"] in names.split()]
    if not found or not calendars:
        return date
    month = calendars[-1 if ". " in sample else 0].split()[day.month - 1]
    parts = {"year": str(day.year), "month": month}
    parts["day"] = str(day.day).zfill(2 if found["day"].startswith("0") else 1)
    for name in sorted(parts, key=found.start, reverse=True):
        rest = sample[found.end(name) :]
        rest = re.sub("^(?:st|nd|rd|th|er)", "", rest) if name == "day" else rest
        sample = sample[: found.start(name)] + parts[name] + rest
    return sample


def shows_day_first(text: str) -> bool | None:
    """The order that a date such as 25/02/2024 proves, if it proves one."""
    parts = re.search(_UNORDERED, text)
    if not parts or (int(parts[1]) > 12) == (int(parts[2]) > 12):
        return None
    return int(parts[1]) > 12


def today() -> str:
    return datetime.date.today().isoformat()


def _date(year: str, month: str, day: str) -> str | None:
    named = (number for number, names in enumerate(_MONTHS, 1) if re.match(names, month.lower()))
    try:
        number = int(month) if month.isdigit() else next(named, 0)
        return datetime.date(int(year) + (2000 if len(year) == 2 else 0), number, int(day)).isoformat()
    except ValueError:
        return None
