"""Machines as a user meets them, each with its own home folder, crontab and git-ledger."""

import json
import os
import shlex

from tests.conftest import furnish
from tests.harness import Clone, process


class Mac:
    def __init__(self, home, installation):
        furnish(home)
        self.home, self.installation, self.clone = home, installation, Clone(home / "ledger")

    def __call__(self, script, *, cwd=None, exits=0, stdin="", **variables):
        """Run a line in the user's shell."""
        path = [self.home / "bin", self.installation.python.parent, os.environ["PATH"]]
        env = {"HOME": str(self.home), "PATH": os.pathsep.join(map(str, path))} | variables
        env |= {"PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}
        return process(
            ["sh", "-c", script], cwd=cwd or self.home, env=env, stdin=stdin, exits=exits
        )

    def run_hourly_job(self):
        (line,) = (self.home / "crontab").read_text().splitlines()
        return self(line.split(maxsplit=5)[5])


class Agent:
    """One session of Claude Code, which calls the hooks that its folder had at its start."""

    def __init__(self, mac, folder, session):
        self.mac, self.folder, self._session = mac, mac.home / folder, session
        self._hooks = json.loads((self.folder / ".claude/settings.local.json").read_text())["hooks"]
        self._variables = mac.home / f"{session}.sh"
        self._variables.touch()
        self.brief = self._hook("SessionStart", source="startup").expect(0).out

    def _hook(self, event, **more):
        call = {"hook_event_name": event, "session_id": self._session, "cwd": str(self.folder)}
        return self.mac(
            self._hooks[event][0]["hooks"][0]["command"],
            cwd=self.folder,
            stdin=json.dumps(call | more),
            exits=None,
            CLAUDE_PROJECT_DIR=str(self.folder),
            CLAUDE_ENV_FILE=str(self._variables),
        )

    def __call__(self, command, *, exits=0):
        """Run a shell command, unless the hook denies it: then the status is 2."""
        ran = self._hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
        if ran.status != 2:
            script = f". {shlex.quote(str(self._variables))}; {command}"
            ran = self.mac(script, cwd=self.folder, exits=None)
        return ran.expect(exits)
