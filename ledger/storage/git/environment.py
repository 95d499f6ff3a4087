"""The environment that git runs in: the caller's cannot steer it, and it never prompts.

The agent hook imports this, so it imports only `os`.
"""

import os

_INHERITED = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE"),
    *("GIT_PREFIX", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_QUARANTINE_PATH", "GIT_TRACE"),
    *("GIT_OBJECT_DIRECTOR", "GIT_ALTERNATE_OBJECT_DIRECTOR", "GIT_DEFAULT_"),
    *(f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")),
)
_FIXED = {
    "LC_ALL": "C",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
}


def for_git() -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if not k.startswith(_INHERITED)} | _FIXED
