"""The user's files that `init` starts a ledger with."""

import io

from ledger.inputs.source import encoding_of
from ledger.kernel.errors import BadInput
from ledger.kernel.text import one_line

CONFIG = ".pre-commit-config.yaml"
WORKFLOW = ".github/workflows/ledger.yml"
HOOK_ID = "ledger-guard"

README = """\
# A ledger

This repository is kept by git-ledger.

| Path | What it is |
|---|---|
| `log/` | The truth: every intent and its receipt, hash-chained. Only ever appended to. |
| `records/` | Evidence and other files, named by their sha256. |
| `state/` | Views, generated from the log. Editing one changes no fact. |

Every other path is yours, to commit with plain git.

```sh
ledger status                  # where things stand
ledger why seat/NAME           # who changed it, when and why
git log -- state/current.json  # the same, from git
```

On a new machine: `ledger restore URL DIR`, or a plain `git clone`.
"""

AGENTS = """\
# For agents

Never edit `log/`, `records/` or `state/`. Submit an intent, and read its receipt.
Trust the ledger over your memory. If you see that a fact is wrong, dispute it.

```sh
ledger --as SEAT show fact/NAME
ledger --as SEAT fact set NAME VALUE --expect seen --why "how you know"
ledger --as SEAT fact dispute NAME VALUE --why "what you saw"
ledger --as SEAT news
ledger --as SEAT task next --claim
ledger --as SEAT task prove NAME "what is now known" --next "the next step" --cite fact/NAME@seen
ledger --as SEAT task done NAME --evidence FILE
```

Exit 1 means no: the message says why, and what to do. Exit 4 means not settled: ask again.
"""

CI = """\
# Verifies each push, for a host that cannot run the pre-receive hook.
# Set the repository variable GIT_LEDGER_SOURCE to where pip finds git-ledger: git+https://…
name: ledger
on:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install "${SOURCE:?set the repository variable GIT_LEDGER_SOURCE}"
        env:
          SOURCE: ${{ vars.GIT_LEDGER_SOURCE }}
      - run: ledger verify
"""

_GUARD = f"""\
repos:
  - repo: local
    hooks:
      - id: {HOOK_ID}
        name: git-ledger guard
        entry: sh -c 'PATH="$(git rev-parse --git-common-dir)/ledger/bin:$PATH" exec git-ledger guard hook pre-commit'
        language: system
        always_run: true
        pass_filenames: false
        stages: [pre-commit]
"""  # noqa: E501


def guarded_config(existing: bytes | None) -> bytes:
    """A pre-commit config with the guard first, and the user's hooks and comments as they were."""
    if not existing or not existing.strip():
        return _GUARD.encode()
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError
    from ruamel.yaml.util import load_yaml_guess_indent

    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    try:
        text = existing.decode(encoding_of(existing)).replace("\r\n", "\n")
        config = yaml.load(text)
        if config is None:
            return f"{text}\n{_GUARD}".encode()
        repos = config["repos"] = config.get("repos") or []
        if any(hook.get("id") == HOOK_ID for repo in repos for hook in repo.get("hooks", ())):
            return existing
        _, indent, offset = load_yaml_guess_indent(text)
    except (YAMLError, ValueError, AttributeError, TypeError, RecursionError) as error:
        cause = one_line(str(error), 200)
        raise BadInput(f"{CONFIG} is unreadable ({cause}). Mend it, or move it away.") from None
    repos.insert(0, yaml.load(_GUARD)["repos"][0])
    yaml.indent(mapping=2, sequence=max(indent or 2, (offset or 0) + 2), offset=offset or 0)
    written = io.StringIO()
    yaml.dump(config, written)
    return written.getvalue().encode()
