"""Due dates, as spreadsheets and trackers write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta

from ledger.inputs import times
from ledger.kernel.errors import BadInput
from ledger.kernel.text import shown

ORDERS = ("mdy", "dmy", "ymd")
_NUMBERS = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?!\d)")
_CLOCK = re.compile(r"(?<=\d)(?:T|,? +(?:at )?)(?=\d\d?:\d\d|\d\d? ?[ap]m)", re.IGNORECASE)
_EXCEL_DAY_0 = datetime(1899, 12, 30)


class AmbiguousDate(ValueError):
    """It can be read in several orders."""


def order_of(texts: Iterable[str]) -> str | None:
    """The order of day, month and year, if only one fits all of these dates."""
    days = {found[0] for text in texts if (found := _NUMBERS.match(text.strip()))}
    fitting = [order for order in ORDERS if all(_day(each, order) for each in days)]
    return fitting[0] if len(fitting) == 1 else None


def deadline(text: str, order: str | None) -> str:
    """A date alone lasts to the end of that day, in this machine's zone. Raises ValueError."""
    spelled = re.sub(r" \([\w ]+\)$", "", text)  # JavaScript adds the zone's name.
    if re.fullmatch(r"[2-7]\d{4}([.,]\d+)?", text):
        moment = _EXCEL_DAY_0 + timedelta(minutes=round(float(text.replace(",", ".")) * 1440))
        spelled = moment.isoformat(" ", "minutes").removesuffix(" 00:00")
    day, *clock = _CLOCK.split(spelled, maxsplit=1)
    orders = [order] if order else ORDERS if _NUMBERS.fullmatch(day) else ["dmy"]
    readings = {found for each in orders if (found := _day(day, each))}
    if len(readings) > 1:
        meant = " or ".join(map(str, sorted(readings)))
        raise AmbiguousDate(f"the due date {shown(text)} is ambiguous: {meant}")
    if order and not readings and _NUMBERS.fullmatch(day):
        raise ValueError(f"the due date {shown(text)} is no date in the order {order}")
    spelled = " ".join([str(readings.pop()), *clock]) if readings else spelled
    if not re.search(r"(?<!\d)\d{4}(?!\d)|\d{8}T", spelled):
        raise ValueError(f"the due date {shown(text)} is not a whole date")
    try:
        return times.end(spelled, "due date")
    except BadInput as error:
        raise ValueError(
            re.split(r"(?i)[:.] write it like", error.message)[0].rstrip(".")
        ) from None


def _day(text: str, order: str) -> date | None:
    """dateutil fills in what is missing and swaps what does not fit. Neither is let through."""
    from dateutil.parser import parse

    numbers = _NUMBERS.fullmatch(text)
    order = "ymd" if re.match(r"\d{4}", text) else order
    with suppress(ValueError, OverflowError):
        one, other = (
            parse(
                text,
                default=default,
                ignoretz=True,
                dayfirst=order == "dmy",
                yearfirst=order == "ymd",
            )
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
        parts = dict(zip(order, map(int, numbers.groups()), strict=True)) if numbers else None
        is_as_written = not parts or (parts["m"], parts["d"]) == (one.month, one.day)
        if (
            one == other
            and is_as_written
            and not (one.hour or one.minute or re.search(r"\dT\d", text))
        ):
            return one.date()
    return None
