"""A user's command after `--`, and passing on its output."""

import os
import sys
from typing import TextIO

import click

from ledger.cli.app import Command
from ledger.core.text import shown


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
