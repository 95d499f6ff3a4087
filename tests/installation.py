"""A Python environment that has this one's libraries, and only the git-ledger that a test adds."""

import shlex
import sys
import venv
import zipfile
from pathlib import Path

from tests.harness import PROJECT, process


class Installation:
    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.python = folder / "bin" / "python"
        (self.packages,) = folder.glob("lib/*/site-packages")
        # Python reads no .pth file in these folders, so their links to a checkout are not followed.
        libraries = [each for each in sys.path if Path(each).name.endswith("-packages")]
        (self.packages / "libraries.pth").write_text("\n".join(libraries))
        command = self.python.with_name("ledger")
        command.write_text(f'#!/bin/sh\nexec {shlex.quote(str(self.python))} -P -m ledger "$@"\n')
        command.chmod(0o755)

    @classmethod
    def of_wheel(cls, folder):
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
        process(build, cwd=PROJECT)
        installation = cls(folder / "env")
        with zipfile.ZipFile(*folder.glob("*.whl")) as archive:
            archive.extractall(installation.packages)
        return installation

    def link(self, source):
        """Install a folder of source, in place of the one before."""
        (self.packages / "git-ledger.pth").write_text(str(source))
