"""The program. A command lives for a tenth of a second, so Python's housekeeping is a real cost."""

import atexit
import gc
import os
import sys


def main() -> None:
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    from ledger.cli.main import main as command_line

    try:
        command_line()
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


if __name__ == "__main__":
    main()
