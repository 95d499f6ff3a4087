"""The clock, chance and the network, as the product meets them in a simulation."""

import os
import random
import time
from collections import defaultdict
from functools import partial
from itertools import count

from ledger.storage.git.program import Git, GitFailed
from ledger.sync import failures, freshness
from tests.harness import cli

_NETWORK = {"fetch", "push", "ls-remote"}


class Weather:
    def __init__(self, monkeypatch, seed):
        self._monkeypatch, self._seed = monkeypatch, seed
        self.now = 1_800_000_000
        self.skew = defaultdict(int)
        self.machine = None
        self.cut_off = set()
        self.at_push = None
        """Called once, in place of the next push, with a function that makes that push."""
        self._streams, ticks, real = {}, count(), Git.run
        monkeypatch.setattr(time, "time", lambda: float(self.now + self.skew[self.machine]))
        monkeypatch.setattr(time, "time_ns", lambda: self.now * 10**9 + next(ticks) % 10**6)
        monkeypatch.setattr(os, "urandom", self._random_bytes)
        monkeypatch.setattr(Git, "run", lambda *a, **options: self._git(real, *a, **options))
        monkeypatch.setattr(freshness, "start_fetch", _fetch_in_this_process)
        monkeypatch.setattr(freshness, "start_retries", lambda _: False)
        monkeypatch.setattr(freshness, "hub_main", partial(self._hub_main, freshness.hub_main))
        self.advance(0)

    def advance(self, seconds):
        self.now += seconds
        self._streams.clear()
        for who in ("AUTHOR", "COMMITTER"):
            self._monkeypatch.setenv(f"GIT_{who}_DATE", f"{self.now} +0000")

    def _random_bytes(self, size):
        """A stream for each size, so that the number of temporary files moves no id."""
        if size not in self._streams:
            self._streams[size] = random.Random(f"{self._seed} {self.now} {size}")
        return self._streams[size].randbytes(size)

    def _hub_main(self, real, *arguments):
        if self.machine in self.cut_off:
            return "", failures.out_of_reach("origin", "the network is down")
        return real(*arguments)

    def _git(self, real, git, *arguments, **options):
        if self.machine in self.cut_off and _NETWORK.intersection(arguments):
            raise GitFailed("fetch", "the network is down")
        if self.at_push and "push" in arguments:
            trouble, self.at_push = self.at_push, None
            return trouble(lambda: real(git, *arguments, **options))
        return real(git, *arguments, **options)


def _fetch_in_this_process(git_dir):
    """A read's own fetch would otherwise run in a child, out of the weather."""
    cli("sync --fetch -C", os.path.dirname(git_dir), exits=None)
    return lambda: True


def lose_reply(push):
    push()
    raise GitFailed("push", "the connection was reset")


def is_landmark(event, arguments):
    """The steps whose number depends on the story alone, and not on a file's time."""
    if event == "subprocess.Popen":
        return bool(_NETWORK.intersection(arguments[1]))
    places = ("/refs/", "/outbox/", "leaving.json", "hub.json", "/log/")
    return event in ("os.rename", "os.link") and any(p in str(arguments[1]) for p in places)
