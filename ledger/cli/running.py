"""What the Work commands share: a command after `--`, its output, durations and names."""

import os
import sys
from collections.abc import Callable
from typing import TextIO

import click

from ledger.cli.app import Command, F
from ledger.cli.writing import Write, subject_of
from ledger.core import names
from ledger.core.errors import BadInput
from ledger.core.result import Result
from ledger.core.text import shown
from ledger.core.values import JsonObject

_LONGEST_SECONDS = 10 * 365 * 86400


class TakesCommand(Command):
    """Passes all that follows the first `--` as `argv`, untouched."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.allow_extra_args = True
        if extra := super().parse_args(ctx, args[:split]):
            ctx.fail(f"{shown(extra[0])} is one word too many. A command goes after --.")
        ctx.params["argv"] = args[split + 1 :]
        return []


class Passage:
    """One of our own streams, for a command's bytes. A reader that leaves stops nothing."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __call__(self, chunk: bytes) -> None:
        try:
            self._stream.buffer.write(chunk)
            self._stream.buffer.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())

    def replay(self, content: bytes) -> None:
        """What comes from the log does not get to drive a terminal."""
        if self._stream.isatty():
            from ledger.core.text import printable

            content = printable(content.decode(errors="replace")).encode()
        self(content)


def passages(as_json: bool) -> tuple[Passage, Passage]:
    """For standard output and error. Under --json, ours is for the answer alone."""
    return Passage(sys.stderr if as_json else sys.stdout), Passage(sys.stderr)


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


def bare_name(type_: str, name: str) -> str:
    return names.name_of(subject_of(type_, name))


def submit_unnamed(write: Write, kind: str, data: JsonObject, asked: object = None) -> Result:
    """Submit for a new subject with a made-up name. A repeat, by --key or after exit 4, is known.

    `asked` stands for the request where `data` may differ from one repeat to the next.
    """
    from hashlib import sha256

    client, envelope = write.app.client, write.envelope()
    key, actor = envelope.get("key"), client.actor
    seed = f"{actor}/{key}".encode(errors="replace") if key else os.urandom(16)
    subject = f"{kind.partition('.')[0]}/{sha256(seed).hexdigest()[:10]}"
    request = envelope | {"kind": kind, "subject": subject, "data": data}
    repeat_as = sha256(ascii((kind, asked or data, key)).encode()).hexdigest()
    return client.submit(request, (), write.delivery._replace(repeat_as=repeat_as), write.report)
