"""Options that several commands take, so that one idea has one flag."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from ledger.cli.app import keep_on_app
from ledger.core import limits
from ledger.core.errors import BadInput
from ledger.core.text import shown
from ledger.core.values import Json

F = TypeVar("F", bound=Callable[..., Any])
_LONGEST_SECONDS = 10 * 365 * 86400

at_option = click.option(
    "--at", metavar="SEQ|TIME", help="As it was then: 42, '2026/9/11 14:00', '2h ago'."
)
minor_option = click.option("--minor", is_flag=True, help="Its meaning stays: nothing goes stale.")
meta_option = click.option("--meta", metavar="JSON", help="An object of your own fields.")
evidence_option = click.option(
    "--evidence", metavar="FILE", multiple=True, help="A file to keep with it, or record/SHA256."
)
fresh_option = click.option(
    "--fresh",
    is_flag=True,
    expose_value=False,
    callback=keep_on_app,
    help="Sync with the hub first.",
)
EITHER_DASH = {"token_normalize_func": lambda word: word.replace("-", "_")}
"""A command's context settings, so that a choice such as `in_progress` may be typed with a dash."""


def timeout_option(function: F) -> F:
    return click.option(
        "--timeout",
        type=seconds,
        default=limits.REMOTE_SECONDS,
        help=f"Give up on a remote after this long. Default: {limits.REMOTE_SECONDS:.0f}.",
    )(function)


def seconds(value: str | float) -> float:
    """An option's type: a bare number of seconds, or a duration such as `2m`."""
    try:
        number = float(value)
    except ValueError:
        from ledger.intake import times

        try:
            number = times.duration(str(value))
        except BadInput as error:
            raise ValueError(error.message) from None
    if not 0 <= number <= 365 * 86400:
        raise ValueError(f"{value} is not a number of seconds between 0 and a year")
    return number


def duration_option(flag: str, summary: str) -> Callable[[F], F]:
    """Its value arrives in seconds, or as None."""

    def read(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
        if text is None:
            return None
        from ledger.intake import times

        seconds = times.duration(text, f"{flag} value")
        if seconds > _LONGEST_SECONDS:
            raise BadInput(f"{flag} takes up to ten years, not {shown(text)}")
        return int(seconds) if seconds == int(seconds) else seconds

    return click.option(flag, metavar="DURATION", callback=read, help=summary)


def json_option(text: str | None, flag: str) -> Json:
    if text is None:
        return None
    from ledger.intake import json_text

    return json_text.parse(text, flag)
