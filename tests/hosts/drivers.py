"""One row for each real host: how it is started against the scripted model, and its tools."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from tests.harness import process
from tests.hosts.model import Call

OTHER = {"command": sys.executable, "args": [str(Path(__file__).with_name("other_server.py"))]}


class Driver:
    cannot = ()
    """The checks that this host has no hook for. docs/agents.md lists them."""
    full = 195_000
    """So many tokens make it compact. None if only the model's refusal does."""
    summarised = 10
    """The tokens that the model says it has read for a summary."""

    def __init__(self, url, home, app, setup_said):
        self.url, self.home, self.app, self.env = url, home, app, {}
        self.name = type(self).__name__.lower()
        self.prepare(setup_said)

    def save(self, name, text):
        (self.home / name).parent.mkdir(exist_ok=True)
        with open(self.home / name, "a") as file:
            file.write(text if isinstance(text, str) else json.dumps(text))

    def running(self):
        """What must run beside its sessions."""
        return nullcontext()

    def edit(self, path, text):
        return Call("write_file", {"file_path": str(path), "content": text})

    def mcp(self, tool, server="ledger", **given):
        return Call(f"mcp__{server}__{tool}", given)

    def in_folder(self, folder, command):
        return [self.shell(f"cd {folder} && {command}")]

    def await_subagent(self, _sent):
        return None


class Claude(Driver):
    full = None

    def prepare(self, _said):
        self.env = {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": "none"}
        self.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        self.save(".claude.json", {"mcpServers": {"db": OTHER}})

    def command(self, prompt):
        allowed = "Bash,Write,Agent,mcp__ledger,mcp__db"
        return ["claude", "-p", prompt, "--model", "claude-sonnet-4-5", "--allowedTools", allowed]

    def shell(self, command):
        return Call("Bash", {"command": command})

    def edit(self, path, text):
        return super().edit(path, text)._replace(name="Write")

    def subagent(self, prompt):
        given = {"description": "help", "prompt": prompt, "subagent_type": "general-purpose"}
        return Call("Agent", given | {"run_in_background": False})


class Codex(Driver):
    def prepare(self, _said):
        self.save(
            ".codex/config.toml",
            'model = "gpt-5.5"\nmodel_provider = "scripted"\n'
            "model_auto_compact_token_limit = 150000\n[model_providers.scripted]\n"
            f'name = "scripted"\nbase_url = "{self.url}/v1"\nwire_api = "responses"\n'
            f'[projects."{self.app}"]\ntrust_level = "trusted"\n[mcp_servers.db]\n'
            + "".join(f"{key} = {json.dumps(value)}\n" for key, value in OTHER.items()),
        )

    def command(self, prompt):
        trusting = ["--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust"]
        return ["codex", "exec", *trusting, prompt]

    def shell(self, command):
        return Call("exec_command", {"cmd": command, "login": False})

    def edit(self, path, text):
        return Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch")

    def mcp(self, tool, server="ledger", **given):
        return Call(tool, given, f"mcp__{server}")

    def subagent(self, prompt):
        return Call("spawn_agent", {"message": prompt}, "multi_agent_v1")

    def in_folder(self, folder, command):
        return [Call("exec_command", {"cmd": command, "workdir": str(folder), "login": False})]

    def await_subagent(self, sent):
        agent = re.search(r'"agent_id": ?"([^"]+)', sent.new)[1]
        return Call("wait_agent", {"targets": [agent], "timeout_ms": 60_000}, "multi_agent_v1")


class Gemini(Driver):
    cannot = ("brief a subagent", "compact within a turn")
    full = 900_000

    def prepare(self, _said):
        self.env = {"GOOGLE_GEMINI_BASE_URL": self.url, "GEMINI_API_KEY": "none"}
        self.env["GEMINI_CLI_NO_RELAUNCH"] = "true"
        self.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"disableLoopDetection": True},
            "mcpServers": {"db": OTHER},
        }
        self.save(
            ".gemini/settings.json", settings | {"privacy": {"usageStatisticsEnabled": False}}
        )

    def command(self, prompt):
        return ["gemini", "--yolo", "-m", "gemini-2.5-pro", "-p", prompt]

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def mcp(self, tool, server="ledger", **given):
        return Call(f"mcp_{server}_{tool}", given)

    def subagent(self, prompt):
        return Call("invoke_agent", {"agent_name": "generalist", "prompt": prompt})


class Qwen(Driver):
    cannot = ("brief a subagent",)
    full = 170_000
    summarised = 160_000

    def prepare(self, _said):
        self.env = {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": "none"}
        model = {"generationConfig": {"contextWindowSize": 200_000}}
        memory = {"enableManagedAutoMemory": False, "enableManagedAutoDream": False}
        privacy = {"usageStatisticsEnabled": False}
        settings = {"model": model, "memory": memory, "privacy": privacy}
        self.save(".qwen/settings.json", settings | {"mcpServers": {"db": OTHER}})

    def command(self, prompt):
        return ["qwen", "--yolo", "--auth-type", "openai", "-m", "scripted", "-p", prompt]

    def shell(self, command):
        return Call("run_shell_command", {"command": command, "is_background": False})

    def subagent(self, prompt):
        given = {"description": "help", "prompt": prompt, "subagent_type": "general-purpose"}
        return Call("agent", given | {"run_in_background": False})


class Hermes(Driver):
    cannot = ("brief after a compaction", "tell a script's session")

    def prepare(self, _said):
        model = {"provider": "custom", "default": "scripted", "base_url": f"{self.url}/v1"}
        model |= {"api_key": "none", "context_length": 200_000}
        file = self.home / ".hermes/config.yaml"
        servers = f"mcp_servers:\n  db: {json.dumps(OTHER)}\n"
        settings = file.read_text().replace("mcp_servers:\n", servers)
        file.write_text(f"{settings}model: {json.dumps(model)}\nagent: {{verify_on_stop: false}}\n")

    def command(self, prompt):
        return ["hermes", "chat", "--yolo", "-Q", "-q", prompt]

    def shell(self, command):
        return Call("terminal", {"command": command})

    def edit(self, path, text):
        return Call("write_file", {"path": str(path), "content": text})

    def subagent(self, prompt):
        return Call("delegate_task", {"goal": prompt})


class OpenClaw(Driver):
    """In Code Mode, its default for most models: each call is inside a JavaScript program."""

    cannot = ("ask after a side effect",)
    full = None

    def prepare(self, said):
        model = {"id": "scripted", "name": "scripted", "contextWindow": 200_000}
        provider = {"baseUrl": f"{self.url}/v1", "apiKey": "none", "api": "openai-completions"}
        defaults = {"workspace": str(self.app), "model": "local/scripted", "skipBootstrap": True}
        settings = {"models": {"providers": {"local": provider | {"models": [model]}}}}
        settings |= {"agents": {"defaults": defaults}, "tools": {"codeMode": True}}
        settings["gateway"] = {"mode": "local", "auth": {"mode": "token", "token": "scripted"}}
        self.save(".openclaw/openclaw.json", settings | {"mcp": {"servers": {"db": OTHER}}})
        for step in re.findall(r"^  (openclaw .*)", said, re.MULTILINE):
            process(shlex.split(step) + ["--accept-capabilities"] * ("install" in step))

    def command(self, prompt):
        session = ["--agent", "main", "--session-id", prompt.lower()]
        return ["openclaw", "agent", *session, "--message", prompt]

    @contextmanager
    def running(self):
        """Its gateway, without which it has neither subagents nor two sessions at once."""
        command, log = ["openclaw", "gateway", "run", "--bind", "loopback"], self.home / "gateway"
        with (
            log.open("w") as file,
            subprocess.Popen(command, stdout=file, stderr=file, start_new_session=True) as gateway,
        ):
            try:
                deadline = time.time() + 90
                while not re.search(r"\[gateway\] (gateway )?ready", log.read_text()):
                    assert gateway.poll() is None and time.time() < deadline, log.read_text()
                    time.sleep(0.3)
                yield
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(gateway.pid, signal.SIGKILL)

    def _program(self, function, given):
        return Call("exec", {"code": f"return await {function}({json.dumps(given)});"})

    def shell(self, command):
        return self._program("exec", {"command": command})

    def edit(self, path, text):
        return self._program("write", {"path": str(path), "content": text})

    def mcp(self, tool, server="ledger", **given):
        return self._program(f"MCP.{server}.{re.sub('_(.)', lambda m: m[1].upper(), tool)}", given)

    def subagent(self, prompt):
        return self._program("sessions_spawn", {"task": prompt})


DRIVERS = (Claude, Codex, Gemini, Hermes, OpenClaw, Qwen)
