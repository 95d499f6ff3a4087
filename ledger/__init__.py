"""git-ledger: one truth for many agents. These names are the whole public Python surface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ledger.api import Ledger
    from ledger.core.errors import BadInput, Damaged, LedgerError, NotFound, Unsettled
    from ledger.core.result import Result
    from ledger.steps import Run, step

__all__ = [
    "BadInput",
    "Damaged",
    "Ledger",
    "LedgerError",
    "NotFound",
    "Result",
    "Run",
    "Unsettled",
    "step",
]

_HOMES = {
    "Ledger": "ledger.api",
    "Result": "ledger.core.result",
    "Run": "ledger.steps",
    "step": "ledger.steps",
}


def __getattr__(name: str) -> Any:
    """Importing one module of the package must not import all of it."""
    if name not in __all__:
        raise AttributeError(f"module 'ledger' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "ledger.core.errors")), name)
