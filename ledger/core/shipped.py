"""Files that ship with the package, and modules that are found by their names."""

import os
from functools import cache
from importlib import import_module
from types import ModuleType

_PACKAGE = os.path.dirname(os.path.dirname(__file__))


@cache
def folder(name: str) -> str:
    """`schemas`, `hooks` or `records`: inside a wheel, or beside the package in a checkout."""
    in_wheel = os.path.join(_PACKAGE, "_shipped", name)
    return in_wheel if os.path.isdir(in_wheel) else os.path.join(os.path.dirname(_PACKAGE), name)


@cache
def module_names(package: str) -> tuple[str, ...]:
    """The modules of `ledger.<package>`, without importing any."""
    files = os.listdir(os.path.join(_PACKAGE, *package.split(".")))
    return tuple(sorted(file[:-3] for file in files if file.endswith(".py") and file[0] != "_"))


@cache
def module(package: str, name: str) -> ModuleType | None:
    """`ledger.<package>.<name>`, if there is one. A write imports only what it touches."""
    return import_module(f"ledger.{package}.{name}") if name in module_names(package) else None
