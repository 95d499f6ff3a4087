"""Finding the feature that owns a subject type or a command, without importing the others.

Each feature is a folder with a `feature.json`. The built-in packages
have one too, for the types and commands that every ledger needs.
"""

import json
import os
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any

from ledger.kernel import shipped
from ledger.kernel.values import JsonObject

_BUILT_IN = (
    "kernel",
    "service",
    "alerts",
    "githooks",
    "schedule",
    "maintenance",
    "gate",
    "frontends.hosts",
    "frontends.console",
)
_HELD_IN = {"views": ["model"], "needs": ["extensions"], "console": ["extensions"]}


@cache
def manifests() -> dict[str, JsonObject]:
    """The `feature.json` of each feature, by its package's name below `ledger`."""
    folders = sorted(os.listdir(_path("features")))
    found = {}
    for package in (*_BUILT_IN, *(f"features.{name}" for name in folders if name.isidentifier())):
        if os.path.exists(path := os.path.join(_path(package), "feature.json")):
            with open(path, "rb") as file:
                found[package] = json.loads(file.read())
    return found


def _path(dotted: str) -> str:
    return os.path.join(shipped.PACKAGE, *dotted.split("."))


def module(package: str, name: str) -> ModuleType | None:
    """The module `name` of a feature, or the one that holds it while it is small, if any."""
    for each in (name, *_HELD_IN.get(name, ())):
        if os.path.exists(_path(f"{package}.{each}") + ".py"):
            return import_module(f"ledger.{package}.{each}")
    return None


@lru_cache(256)
def listing(key: str, item: str) -> tuple[str, ...]:
    """The features whose manifest has `item` under `key`."""
    return tuple(package for package, each in manifests().items() if item in each.get(key, ()))


@cache
def types() -> tuple[str, ...]:
    """Every subject type, and every other word that the name of a kind starts with."""
    return tuple(sorted(type_ for each in manifests().values() for type_ in each.get("types", ())))


def defined(layer: str, type_: str, name: str) -> Iterator[Any]:
    """What is called `name` in the `model` or `rules` of a type.

    That is `LAYER.py` in a feature, and `LAYER/TYPE.py` in the kernel.
    """
    for package in listing("types", type_):
        found = module(package, f"{layer}.{type_}") or module(package, layer)
        if hasattr(found, name):
            yield getattr(found, name)


def having(key: str) -> list[str]:
    """The features whose manifest has `key`."""
    return [package for package, manifest in manifests().items() if key in manifest]
