"""`ledger.step` and `ledger.Run`: the journal of `ledger run`, for Python functions."""

import inspect
import json
import traceback
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from copy import copy
from functools import partial, wraps
from hashlib import sha256
from typing import Any, ParamSpec, Self, TypeVar, overload

from ledger.features.effects import perform
from ledger.features.effects.model import SUCCEEDED, Effect, idempotency_key
from ledger.frontends.python import Ledger
from ledger.kernel import limits, names
from ledger.kernel.errors import BadInput, LedgerError, NotFound, Unsettled
from ledger.kernel.result import QUEUED
from ledger.kernel.values import decode, encode, present
from ledger.service.delivery import WAIT_SECONDS, Delivery
from ledger.service.process import Capture, Outcome

P = ParamSpec("P")
R = TypeVar("R")
_RESULT_BYTES = limits.RECORD_BYTES // 2
_current: ContextVar["Run"] = ContextVar("ledger.Run")


class Run:
    """Within it, the steps that are called are the effects `NAME.1`, `NAME.2` and so on.

    With `fork=(RUN, STEP)`, the results before that step, given by number or function name, are
    taken from that run. With `retry`, a step that failed is run again.
    """

    def __init__(
        self,
        name: str,
        *,
        ledger: Ledger | None = None,
        task: str | None = None,
        cites: Mapping[str, int] | None = None,
        retry: bool = False,
        fork: tuple[str, int | str] | None = None,
        wait: float = WAIT_SECONDS,
    ) -> None:
        self.name = names.name(name, "run name")
        self._given, self._retry, self._delivery = ledger, retry, Delivery(wait=wait)
        self._task = task and names.bare_name("task", task)
        self._envelope = present(cites=dict(cites) if cites else None)
        self._fork = fork

    def __enter__(self) -> Self:
        self._ledger = self._given or Ledger()
        self._client, self._count = self._ledger._client, 0
        self._reset = _current.set(self)
        try:
            self._inherited = self._before(*self._fork) if self._fork else []
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._reset)
        if self._given is None:
            self._ledger.close()

    @staticmethod
    def key() -> str:
        """Within a step: its idempotency key, to hand to whatever it calls."""
        run = _running()
        return run._client.read(lambda state: idempotency_key(state, run.name))

    def _before(self, run: str, step: int | str) -> list[Effect]:
        source, found = names.name(run, "run name"), list[Effect]()
        while len(found) + 1 != step:
            name = f"{source}.{len(found) + 1}"
            effect = self._client.read(partial(Effect.find, name=name))
            if effect and step in (effect.command or ())[:1]:
                break
            if not (effect and effect.status == SUCCEEDED):
                raise NotFound(f"cannot fork {source} at step {step}: {name} has not succeeded")
            found.append(effect)
        return found

    def _take(self, command: list[str], call: Callable[[], Any], idempotent: bool) -> Any:
        self._count += 1
        name = names.name(f"{self.name}.{self._count}", "step name")
        action = perform.Action(
            name, command, self._envelope, self._task, idempotent=idempotent, retry=self._retry
        )
        taking = _Taking(self._within(name), call)
        if self._count <= len(self._inherited):
            source = self._inherited[self._count - 1]
            if source.command != command:
                said = f"{name} is not the call that {source.name} was. Fork at step {self._count}."
                raise LedgerError(said, code="different-command")
            taking.call = partial(self._recorded, source.name, perform.Logged.of(source))
            action = action._replace(idempotent=True, envelope={"why": f"as {source.subject}"})
        report = perform.perform(self._client, action, taking.act, self._delivery)
        if report.outcome is None:
            failure = Unsettled if report.result.status == QUEUED else LedgerError
            raise failure(f"{name} has not run: {report.result.message}", code=report.result.code)
        if taking.error:
            raise taking.error
        return decode(taking.result) if report.ran else self._recorded(name, report.outcome)

    def _within(self, name: str) -> "Run":
        """A step's own steps are numbered under it, since a replay does not call them."""
        inner = copy(self)
        inner.name, inner._count, inner._inherited = name, 0, []
        return inner

    def _recorded(self, name: str, outcome: perform.Logged) -> Any:
        if outcome.exit:
            trace = perform.content(self._client, outcome.stderr).decode(errors="replace")
            said = f"{name} failed earlier. Run(…, retry=True) runs it again.\n{trace}"
            raise LedgerError(said.rstrip(), code="step-failed")
        if outcome.cut or outcome.redacted:
            raise LedgerError(
                f"{name} has run, but its result was not kept: it was not JSON, was too long, or "
                f"held a secret. To run it again, fork the run at that step.",
                code="step-not-kept",
            )
        return decode(perform.content(self._client, outcome.stdout).decode() or "null")


class _Taking:
    """One call of a step's function, with what it returned or raised."""

    def __init__(self, within: Run, call: Callable[[], Any]) -> None:
        self._within, self.call = within, call
        self.result = "null"
        self.error: Exception | None = None

    def act(self, _key: str) -> Outcome:
        reset = _current.set(self._within)
        try:
            value = self.call()
        except Exception as error:
            self.error = error
            return Outcome(1, Capture(), Capture(traceback.format_exc().encode(errors="replace")))
        finally:
            _current.reset(reset)
        try:
            self.result = encode(value)
            content = b"" if value is None else self.result.encode()
        except (TypeError, ValueError, RecursionError) as error:
            self.error = BadInput(
                f"{self._within.name} has run, but its result is not JSON: {error}"
            )
            return Outcome(0, Capture.lost(), Capture())
        return Outcome(0, Capture(content, _RESULT_BYTES), Capture())


def _running() -> Run:
    if (run := _current.get(None)) is None:
        raise BadInput("a step is called within a run: with ledger.Run(NAME): …")
    return run


def _command(function: Callable[..., Any], *arguments: Any, **named: Any) -> list[str]:
    """The arguments are logged as a hash, since they may be long or secret."""
    given = inspect.signature(function).bind(*arguments, **named).arguments
    try:
        text = json.dumps(given, sort_keys=True)
    except (TypeError, ValueError, RecursionError) as error:
        raise BadInput(f"the arguments of {function.__name__} must be JSON: {error}") from None
    return [function.__name__, sha256(text.encode()).hexdigest()[:16]]


@overload
def step(function: Callable[P, R], /) -> Callable[P, R]: ...
@overload
def step(*, idempotent: bool = False) -> Callable[[Callable[P, R]], Callable[P, R]]: ...
def step(function: Callable[..., Any] | None = None, /, *, idempotent: bool = False) -> Any:
    """Journal a function: in a `Run` that starts over, it returns its recorded result.

    Its arguments and its result are JSON. If it is `idempotent`, it is repeated while in doubt.
    """
    if function is None:
        return partial(step, idempotent=idempotent)
    lazy = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    if not callable(function) or any(test(function) for test in lazy):
        raise BadInput("@ledger.step takes a plain function: neither async nor a generator")

    @wraps(function)
    def journalled(*arguments: Any, **named: Any) -> Any:
        command = _command(function, *arguments, **named)
        return _running()._take(command, partial(function, *arguments, **named), idempotent)

    return journalled
