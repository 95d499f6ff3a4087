"""Stopping a command at its Nth step. The product has no hook for this: Python's audit events do.

A step is a change to a file, a flush, or the start of git. The command runs in a forked child.
"""

import errno
import importlib
import io
import os
import pkgutil
import sys
import tempfile
import traceback
from functools import cache
from itertools import count

from ledger.frontends.cli.main import run
from tests.harness import Ran, words

LONG = bool(os.environ.get("LEDGER_TESTS_LONG"))
DIED = 137
_CHANGES = {"os.rename", "os.link", "os.remove", "os.rmdir", "os.chmod", "subprocess.Popen"}


def die():
    os._exit(DIED)


def fail():
    raise OSError(errno.EIO, os.strerror(errno.EIO))


def at_step(number, blow=die, counts=lambda event, arguments: True):
    """For `forked`: `blow` comes just before that step, counted from 0."""
    steps = count()

    def watch(event, arguments):
        if counts(event, arguments) and next(steps) == number:
            blow()

    return watch


def forked(clone, *command, watch, actor="ops", stdin=""):
    """Run a command with `watch(event, arguments)` called before each step."""
    _import_ahead()
    arguments = ["-C", str(clone.path), "--as", actor, "--json", *words(command)]
    with tempfile.TemporaryFile(buffering=0) as out, tempfile.TemporaryFile(buffering=0) as err:
        child = os.fork()
        if child == 0:
            _be_the_child(arguments, watch, stdin, out, err)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        texts = [os.pread(file.fileno(), 2**24, 0).decode() for file in (out, err)]
    return Ran(status, *texts).expect(None)


def _be_the_child(arguments, watch, stdin, out, err):
    status = 1
    try:
        sys.stdin = io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8")
        sys.stdout, sys.stderr = (
            io.TextIOWrapper(file, "utf-8", write_through=True) for file in (out, err)
        )
        sys.dont_write_bytecode = True
        _report_steps(watch)
        status = run(arguments)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def _report_steps(watch):
    def audit(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_CREAT | os.O_APPEND)
        makes_folder = event == "os.mkdir" and not os.path.exists(arguments[0])
        idle = event == "os.remove" and not os.path.lexists(arguments[0])
        if writes or makes_folder or (event in _CHANGES and not idle):
            watch(event, arguments)

    def fsync(descriptor, real=os.fsync):
        watch("os.fsync", (descriptor,))
        real(descriptor)

    os.fsync = fsync
    sys.addaudithook(audit)


@cache
def _import_ahead():
    """Or every child would pay for it."""
    for package in (
        "service",
        "sync",
        "maintenance",
        "alerts",
        "githooks",
        "storage.replica",
        "storage.git",
        "storage.writer",
    ):
        folder = importlib.import_module(f"ledger.{package}").__path__
        for module in pkgutil.iter_modules(folder, f"ledger.{package}."):
            importlib.import_module(module.name)
