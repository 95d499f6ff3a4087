"""Written by `ledger setup hermes`. It passes each turn and tool call to git-ledger's hook.

This runs in Hermes's own Python, which does not have git-ledger.
"""

import json
import logging
import os
import subprocess
import uuid
from pathlib import Path
from typing import Any

Answer = dict[str, Any]
_MARKER = f"hermes-{uuid.uuid4()}"
_parents: dict[str, str] = {}
_held: dict[str, str] = {}
"""Words that wait for a session's next tool result."""


def register(context: Any) -> None:
    os.environ["LEDGER_SESSION"] = _MARKER
    for hook in (pre_llm_call, pre_tool_call, transform_tool_result, pre_verify, subagent_start):
        context.register_hook(hook.__name__, hook)


def _ask(word: str, name: str, session: str, **event: Any) -> Answer:
    """A hook that fails must not trap the agent, so a failure is only told."""
    parent = _parents.get(session)
    event |= {"session_id": parent or session, "agent_id": parent and session}
    try:
        command = json.loads(Path(__file__).with_name("hook.json").read_bytes())["command"]
        done = subprocess.run(
            [*command, "guard", word, "--host", "hermes"],
            input=json.dumps(event | {"hook_event_name": name}, default=str).encode(),
            capture_output=True,
            timeout=30,
            check=True,
        )
        answer: Answer = json.loads(done.stdout or "{}")
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        failure = f"The gate did not check this call: {error}. Tell the operator: ledger doctor"
        answer = {"context": failure, "warning": failure}
    if answer.get("warning"):
        logging.getLogger("git-ledger").warning(answer["warning"])
        answer["context"] += "\nPass that warning on to the user."
    return answer


def pre_llm_call(session_id: str = "", **given: Any) -> Answer:
    history = given.get("conversation_history") or ()
    extra = {
        "marker": _MARKER,
        "is_first_turn": given.get("is_first_turn"),
        "user_message": [] if isinstance(given.get("user_message"), list) else "",
        "conversation_history": [{"api_content": each.get("api_content")} for each in history],
    }
    return _ask("brief", "pre_llm_call", session_id, extra=extra)


def pre_tool_call(tool_name: str, args: Answer, session_id: str = "", **given: Any) -> Answer:
    extra = {"tool_cwd": _working_folder(given.get("task_id") or "default")}
    answer = _ask(
        "agent", "pre_tool_call", session_id, tool_name=tool_name, tool_input=args, extra=extra
    )
    if answer.get("context"):
        _held[session_id] = f"{_held.get(session_id, '')}\n\n{answer['context']}"
    return answer


def _working_folder(task: str) -> str | None:
    """The session's last `cd`, where this version of Hermes keeps it."""
    try:
        from tools.terminal_tool import get_session_cwd  # type: ignore[import-not-found]
    except ImportError:
        return None
    folder: str | None = get_session_cwd(task)
    return folder


def transform_tool_result(result: Any, session_id: str = "", **_: Any) -> str | None:
    if not isinstance(result, str) or session_id not in _held:
        return None
    return result + _held.pop(session_id, "")


def pre_verify(session_id: str = "", attempt: int = 0, **_: Any) -> Answer:
    return _ask("agent", "pre_verify", session_id, stop_hook_active=attempt > 0)


def subagent_start(parent_session_id: str, child_session_id: str, **_: Any) -> None:
    _parents[child_session_id] = _parents.get(parent_session_id, parent_session_id)
