"""Fleets in which any machine writes, and ways to get in their way."""

import shutil
import subprocess
from contextlib import contextmanager
from unittest import mock

from ledger.storage.git.program import Git
from tests.harness import cli

_NETWORK = ("fetch", "push", "ls-remote")


def peers(world, count=2, url=None):
    """A hub, and clones on mac-1 and up."""
    hub = None if url else world.hub()
    address = url or hub.path
    cli("init mac-1 --as ops --machine mac-1 --remote", address)
    for number in range(2, count + 1):
        cli("restore", address, f"mac-{number}", "--machine", f"mac-{number}")
    return hub, *(world.adopt(world.folder / f"mac-{n + 1}") for n in range(count))


@contextmanager
def exchanges(at_push=lambda push: push()):
    """Yields the list of the exchanges with a remote. `at_push` is called in place of each push."""
    made, real, within = [], Git.run, []

    def run(git, *arguments, **options):
        verb = next((word for word in _NETWORK if word in arguments), None)
        if within or not verb:
            return real(git, *arguments, **options)
        made.append(verb)
        within.append(verb)
        try:
            exchange = lambda: real(git, *arguments, **options)  # noqa: E731
            return at_push(exchange) if verb == "push" else exchange()
        finally:
            within.pop()

    with mock.patch.object(Git, "run", run):
        yield made


def back_up(hub):
    """Returns a function that puts the hub back as it is now."""
    copy = shutil.copytree(hub.path, hub.path.with_suffix(".old"))

    def restore():
        shutil.rmtree(hub.path)
        shutil.move(copy, hub.path)

    return restore


@contextmanager
def refusing(hub, words):
    hook = hub.path / "hooks" / "pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\necho '{words}' >&2; exit 1\n")
    hook.chmod(0o755)
    yield
    hook.unlink()


@contextmanager
def refusing_word(hub, word):
    """As a host's scan for secrets: it takes no push with `word` in it."""
    hook = hub.path / "hooks" / "pre-receive"
    hook.parent.mkdir(exist_ok=True)
    scan = f"while read old new ref; do git grep -q {word} $new && exit 1; done; exit 0"
    hook.write_text(f"#!/bin/sh\n{scan}\n")
    hook.chmod(0o755)
    yield
    hook.unlink()


@contextmanager
def holding_main(hub):
    """Yields a live git that has locked the hub's `main`, as a push does while it stalls."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(["git", "update-ref", "--stdin"], cwd=hub.path, **pipes) as git:
        git.stdin.write(f"start\nupdate refs/heads/main {hub.main}\nprepare\n")
        assert [git.stdout.readline() for _ in range(2)] == ["start: ok\n", "prepare: ok\n"]
        yield git
