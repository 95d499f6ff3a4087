"""The program. A command lives for a tenth of a second, so Python's housekeeping is a real cost."""

import atexit
import gc
import os
import sys

from ledger.frontends import streams
from ledger.frontends.global_options import GlobalOptions


def main() -> None:
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    streams.harden()
    try:
        _dispatch(sys.argv[1:])
    except SystemExit as end:
        if not isinstance(end.code, int):
            raise
        # Everything of ours is closed by now. Tearing each module down would add a tenth.
        atexit._run_exitfuncs()
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(end.code)


def _dispatch(arguments: list[str]) -> None:
    """An agent's hook runs before each of its actions, so it goes round the command line."""
    shared = GlobalOptions()
    words = list(shared.other_words(iter(arguments)))
    if words[:3] in (["guard", "agent"], ["guard", "agent", "--host"]):
        from ledger.frontends.hosts import hook, host

        if len(words) == 2 or (len(words) == 4 and words[3] in host.NAMES):
            sys.exit(hook.run("agent", shared.folder, shared.actor, (*words[3:], None)[0]))
    if "LEDGER_ENV_FILE" in os.environ:
        from ledger.storage.replica import hub_access

        hub_access.adopt()
    from ledger.frontends.cli.main import main as command_line

    command_line()


if __name__ == "__main__":
    main()
