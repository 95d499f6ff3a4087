"""Where a feature takes part in an operation that is not its own.

A feature's `extensions.py` may define any of these. Keep its imports light: `status` loads it.
The types are in `extension_types`.

    status(client, state) -> list[Section]    shown by `status`
    warnings(client, state) -> list[Section]  shown by `status` and the console: on every page if
                                              the rank is under 10. They must be quick.
    project_status(client, state, name)       the sections that `status --project` replaces
    brief(reading) -> list[Part]              shown by `brief`
    doctor(client) -> Iterable[Diagnosis]     reported by `doctor`
    verify(client) -> Iterable[Finding]       more checks for `verify`
    revert(change) -> Inverse | str | None    how to undo an entry
    adoptable() -> dict[str, View]            hand edits that `adopt` takes
    news(state, entry, seat) -> Event | None  what another actor's accepted entry tells the seat,
                                              for the kinds under `news`
    send(write, request, uploads) -> Result   stands in for `Write.send`, when a program submits
                                              a bare intent of one of the feature's kinds
    after_change(client) -> None              after each write and sync, in a clone that subscribed
    after_redaction(client) -> None           once a redaction has arrived, to wipe own copies
    first_use(client) -> None                 on the first use of a plain clone
    alert(client) -> None                     in a feature with `alerts`: after each fetch or push,
                                              and a write of a type or code that is listed there
    often(client) -> None                     after `sync`, and every few seconds under `--watch`
    hourly(client) -> None                    after `backup`, even if the push failed
"""

import os
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from ledger.kernel import features
from ledger.kernel.errors import LedgerError

_SUBSCRIPTIONS = "after-change"


class Caller(Protocol):
    """What this module needs of the `Client`, which it passes on to the extensions."""

    @property
    def local(self) -> Path: ...

    def notice_once(self, text: str) -> None: ...


def defined(point: str, packages: Iterable[str] | None = None) -> Iterator[Callable[..., Any]]:
    """The functions for `point`, of every feature or of those in `packages`."""
    for package in features.manifests() if packages is None else packages:
        if function := getattr(features.module(package, "extensions"), point, None):
            yield function


def gate() -> ModuleType:
    """The gate's `extensions`: what each seat was shown. It lies above this layer."""
    return import_module("ledger.gate.extensions")


def perform(point: str, client: Caller, packages: Iterable[str] | None = None) -> None:
    """One that fails stops neither the others nor the operation that it follows."""
    for function in defined(point, packages):
        try:
            function(client)
        except (LedgerError, OSError) as error:
            client.notice_once(str(error))


def subscribe(client: Caller, name: str) -> None:
    """Have this clone run `after_change`. Clones that did not subscribe skip its imports."""
    (client.local / _SUBSCRIPTIONS).mkdir(exist_ok=True)
    (client.local / _SUBSCRIPTIONS / name).touch()


def unsubscribe(client: Caller, name: str) -> None:
    (client.local / _SUBSCRIPTIONS / name).unlink(missing_ok=True)


def has_subscribed(client: Caller) -> bool:
    folder = client.local / _SUBSCRIPTIONS
    return folder.is_dir() and bool(os.listdir(folder))
