"""Where a capability takes part in a command that is not its own.

Each module here may define any of these, and is found by its name:

    status(client, state) -> list[Section]    shown by `ledger status`; keep its imports light
    doctor(client) -> Iterable[Ailment]       reported by `ledger doctor`
    verify(client) -> Iterable[Finding]       more checks for `ledger verify`
    board(client, state) -> list[Panel]       drawn by `ledger board`; see `audit.panels`
    hourly(client) -> None                    run by `ledger backup`, even if the push failed
    often(client) -> None                     run every few seconds by `ledger sync --watch`
    after_change(client) -> None              run after each write and sync, once `subscribe`d
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ledger.client.client import Client
from ledger.core import shipped
from ledger.core.errors import LedgerError
from ledger.core.values import Json


class Section(NamedTuple):
    """One part of `ledger status`: a key and value for its JSON, and lines for a person."""

    key: str
    value: Json
    lines: list[str]


def defined(duty: str) -> Iterator[Callable[..., Any]]:
    for name in shipped.module_names("duties"):
        if function := getattr(shipped.module("duties", name), duty, None):
            yield function


def status(client: Client) -> list[Section]:
    """This clone and the plan come first."""
    first = ("clone", "plan")
    order = [*first, *(name for name in shipped.module_names("duties") if name not in first)]
    parts = [getattr(shipped.module("duties", name), "status", None) for name in order]
    return client.read(lambda state: [s for part in parts if part for s in part(client, state)])


def perform(duty: str, client: Client) -> None:
    for function in defined(duty):
        with _reported(client):
            function(client)


def subscribe(client: Client, name: str) -> None:
    """Have this clone call `after_change` of the module `name`. Others' writes import nothing."""
    folder = client.replica.local / "after-change"
    folder.mkdir(exist_ok=True)
    (folder / name).touch()


def after_change(client: Client) -> None:
    folder = client.replica.local / "after-change"
    for name in os.listdir(folder) if folder.is_dir() else ():
        if module := shipped.module("duties", name):
            with _reported(client):
                module.after_change(client)


@contextmanager
def _reported(client: Client) -> Iterator[None]:
    """A failed duty stops neither the others nor the command that it rides on."""
    try:
        yield
    except (LedgerError, OSError) as error:
        client.replica.tell_once(str(error))
