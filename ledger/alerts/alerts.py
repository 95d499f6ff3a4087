"""Send alerts to the operator. Each change is announced once, and nothing is sent while all is
well.

Addresses hold tokens, so they stay in this clone's own folder, out of the repository.

Where any machine writes, every clone with an address speaks for the fleet. Each lists what it has
announced in its heartbeat, and the others then keep quiet. It sends first and tells them after, so
an alert may come twice, and is never dropped.
"""

import os
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from ledger.alerts import chat_bots
from ledger.kernel.errors import BadInput, LedgerError
from ledger.kernel.text import Words, one_line
from ledger.kernel.values import Json, JsonObject
from ledger.service.catalogue import translated
from ledger.storage.git import files
from ledger.storage.replica import clock, lock
from ledger.storage.replica.replica import Replica
from ledger.sync import inbox, remote_state

if TYPE_CHECKING:
    from apprise import Apprise

CONSOLE = "console.json"
_HUNG = "alerts-hung.json"
_SEND_SECONDS = 20
_PAUSE_SECONDS = 300
_REMEMBERED = 2000
_SILENT_SECONDS = 86400


class Settings(NamedTuple):
    urls: list[str]
    commands: list[str]
    daily: bool
    """Also say once a day that the backup is fine."""
    secrets: Mapping[str, str] = {}
    """The signing secret of each webhook that has one."""
    language: str = "en"
    console: str | None = None
    """The address that an alert links to."""
    person: str | None = None
    """Who reads them: a message to this actor is a question for the operator."""


def settings(replica: Replica) -> Settings:
    """Unless told another, links go to the console that last ran on this clone."""
    note = files.read_json(replica.local / remote_state.ALERTS)
    given = {name: note[name] for name in Settings._fields if note.get(name)}
    console = files.read_json(replica.local / CONSOLE).get("address")
    return Settings([], [], False, console=console)._replace(**given)


def are_on(replica: Replica) -> bool:
    found = settings(replica)
    return bool(found.urls or found.commands)


def require_on(replica: Replica) -> None:
    if not are_on(replica):
        raise LedgerError("alerts are off. Turn them on: ledger alert set URL", code="no-alerts")


def configure(replica: Replica, **changes: Json) -> None:
    """Change some fields of the `Settings`."""
    path = replica.local / remote_state.ALERTS
    files.write_json(path, files.read_json(path) | changes, 0o600, flush=True)
    (replica.local / _HUNG).unlink(missing_ok=True)


def addresses(words: Sequence[str]) -> JsonObject:
    """The `urls` and `secrets` in what was pasted. A chat bot's secret follows its webhook."""
    urls: list[str] = []
    secrets = {}
    for word in (each for pasted in words for each in pasted.split()):
        last = urls[-1] if urls else ""
        if "://" not in word and chat_bots.at(last) and last not in secrets:
            secrets[last] = word
        elif chat_bots.at(chat_bots.native(word, None)[0]) or (
            "://" in word and _apprise().add(word)
        ):
            urls.append(word)
        else:
            what = masked(word) if "://" in word else "a word that is no URL"
            raise BadInput(
                f"Apprise knows no service at {what}. Give one of its URL forms, or the "
                "webhook of a Feishu, WeCom or DingTalk bot and then any signing secret."
            )
    return {"urls": urls, "secrets": secrets}


def masked(url: str) -> str:
    return one_line(url.partition("://")[0][:12]) + "://…"


def condition(
    replica: Replica,
    name: str,
    problem: str | None,
    recovery: Words,
    *,
    own: bool = False,
) -> None:
    """Announce when `problem` begins, and `recovery` when it has ended.

    An `own` one is about this clone, so no other can have announced it.
    """
    with _announced(replica) as said:
        if bool(problem) == (name in said) or not are_on(replica):
            return
        if problem and not own and _is_told_elsewhere(replica, name, _SILENT_SECONDS):
            return
        if not _send_unless_paused(replica, problem or recovery):
            return
        if problem:
            said[name] = True
        else:
            del said[name]
    if not own:
        tell_others(replica)


def once(replica: Replica, key: str, text: str, *, own: bool = False) -> None:
    """Announce `text` unless `key` has been announced. For `own`, see `condition`."""
    once_each(replica, [key], lambda _: text, own=own)


def once_each(
    replica: Replica,
    keys: Collection[str],
    text_for: Callable[[list[str]], str],
    *,
    own: bool = False,
) -> None:
    """Send one alert about those of `keys` that have not been announced, if there are any."""
    if not (keys and are_on(replica)):
        return
    with _announced(replica) as said:
        unsaid = [key for key in keys if f"once:{key}" not in said]
        new = [key for key in unsaid if own or not _is_told_elsewhere(replica, f"once:{key}")]
        if new and not _send_unless_paused(replica, text_for(new)):
            return
        said |= {f"once:{key}": True for key in unsaid}
        for old in [name for name in said if name.startswith("once:")][:-_REMEMBERED]:
            if old.removeprefix("once:") not in keys:
                del said[old]
    if new and not own:
        tell_others(replica)


def _is_told_elsewhere(replica: Replica, key: str, within: float = float("inf")) -> bool:
    beats = inbox.stand_ins(replica) or ()
    recent = (beat for beat in beats if clock.age(beat["at"]) < within)
    return any(inbox.lists(beat, "announced", inbox.digest(key)) for beat in recent)


def tell_others(replica: Replica) -> None:
    """Let the clones that share this one's duties know now what it can do, and has announced."""
    from ledger.sync import rounds

    rounds.tell_peers(replica)


@contextmanager
def _announced(replica: Replica) -> Iterator[JsonObject]:
    path = replica.local / remote_state.ANNOUNCED
    with lock.holding(replica.local / "alerts.lock", lock.patience()):
        said = files.read_json(path)
        before = dict(said)
        yield said
        if said != before:
            files.write_json(path, said)


def _send_unless_paused(replica: Replica, words: str) -> bool:
    """Alerts go out after writes, so a route that hangs must not hold up every one of those."""
    began = time.time()
    if 0 <= began - files.read_json(replica.local / _HUNG).get("at", 0) < _PAUSE_SECONDS:
        return False
    is_sent = send(replica, words)
    if not is_sent and time.time() - began > _SEND_SECONDS / 4:
        files.write_json(replica.local / _HUNG, {"at": time.time()})
    return is_sent


def send(replica: Replica, words: str) -> bool:
    """Send an alert, and return whether any route took it. If none did, it is tried again later."""
    urls, commands, _, secrets, language, *_ = settings(replica)
    title = f"git-ledger {replica.root.name} on {replica.identity.machine}"
    text = translated(words, language)
    outcomes = [(masked(url), _by_url(url, secrets.get(url), title, text)) for url in urls]
    outcomes += [("a command", _by_command(command, title, text)) for command in commands]
    for route, failure in outcomes:
        if failure:
            replica.reporter.notice(f"could not send an alert through {route}: {failure}")
    return any(failure is None for _, failure in outcomes)


def _apprise() -> "Apprise":
    try:
        from apprise import Apprise
    except ImportError:
        raise BadInput(
            "alert URLs need Apprise: install git-ledger with its alerts extra"
        ) from None
    import logging

    logging.getLogger("apprise").disabled = True  # Its warnings quote the address.
    return Apprise()


def _by_url(url: str, secret: str | None, title: str, text: str) -> str | None:
    url, secret = chat_bots.native(url, secret)
    if bot := chat_bots.at(url):
        return chat_bots.post(bot, url, secret, f"{title}\n{text}", _SEND_SECONDS)
    if url.startswith(("feishu:", "lark:")):
        text = chat_bots.as_plain_text(text)
    try:
        notifier = _apprise()
    except BadInput as error:
        return error.message
    delivered = notifier.add(url) and notifier.notify(title=title, body=text, body_format="text")
    return None if delivered else "the service did not take it"


def _by_command(command: str, title: str, text: str) -> str | None:
    """Run an alert command, and return its failure, if any.

    The text goes on standard input and in the environment, never into the command.
    """
    import subprocess

    environment = os.environ | {"LEDGER_ALERT": text.replace("\0", ""), "LEDGER_ALERT_TITLE": title}
    try:
        status = subprocess.run(
            ["/bin/sh", "-c", command],
            input=f"{title}: {text}\n".encode(errors="replace"),
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_SEND_SECONDS,
        ).returncode
    except (subprocess.TimeoutExpired, OSError) as error:
        return type(error).__name__
    return f"it exited with {status}" if status else None
