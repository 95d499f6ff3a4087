"""What a shell command is to the gate: reading, speaking to the ledger, editing, git, or running.

A program that is not known here runs something.
"""

import os
import re
from itertools import dropwhile

from ledger.frontends.global_options import GlobalOptions
from ledger.frontends.hosts import shell
from ledger.frontends.hosts.shell import Script, Simple
from ledger.gate.ruling import Action
from ledger.gate.workspace import COMMIT_MESSAGE, is_prose

_READS, _EDITS, _GIT, _RUNS = range(4)
_READERS = {
    *("cat", "head", "tail", "less", "more", "bat", "nl", "tac", "wc", "cut", "tr", "column"),
    *("grep", "egrep", "fgrep", "zgrep", "diff", "cmp", "comm", "jq", "strings", "od", "hexdump"),
    *("ls", "stat", "file", "du", "df", "pwd", "cd", "basename", "dirname", "realpath", "readlink"),
    *("echo", "printf", "printenv", "which", "type", "whoami", "uname", "date", "ps", "sleep"),
    *("md5sum", "shasum", "sha256sum", "true", "false", "test", "[", "[[", "read", "for", "done"),
    *("fi", "}", ":", "pushd", "popd", "exit", "id", "pgrep", "lsof", "mdfind", "zcat", "paste"),
}
_READERS_UNLESS = {
    "find": r"^-(?:exec|ok|delete|fprint|fls)",
    "fd": r"^(?:-[a-zA-Z]*[xX]|--exec)",
    "rg": r"^--pre\b",
    "ag": r"^--pager",
    "sort": r"^(?:-[a-zA-Z]*o|--output|--compress)",
    "tree": r"^-[a-zA-Z]*o",
    "sed": r"^-[a-zA-Z]*[if]|^--(?:in-place|file)|(?:^|[;{\d$/|#][gpI]*)\s*[wWe](?:\s|$)",
    "awk": r"^-[fi]|system|getline|\bprintf?\b[^;}]*[|>]",
    "yq": r"^-[a-zA-Z]*[is]|^--(?:in-?place|split)",
    "env": r".",
    "set": r"^(?![-+][euxo]+$|pipefail$)",
}
"""Each only reads, unless an argument matches."""
_GIT_READERS = {
    *("log", "show", "diff", "grep", "status", "blame", "shortlog", "describe", "ls-files"),
    *("ls-tree", "cat-file", "rev-parse", "rev-list", "merge-base", "check-ignore", "show-ref"),
}
_GIT_LISTINGS = (
    r"(?:branch|tag|remote)(?: (?:-[arvl]+|--list|--all|--show-current))*|reflog"
    r"|(?:stash|worktree) (?:list|show).*|config (?:--get\S*|--list|-l)\b.*"
)
_GIT_RUNS_WITH = {"rebase": r"--exec|-x", "bisect": r"run$", "submodule": r"foreach$"}
_GIT_RUNS_WITH |= dict.fromkeys(_GIT_READERS, r"--open-files-in-pager|--output(?:=|$)|-O")
_HARMLESS_VARIABLES = ("LEDGER_SEAT=", "LEDGER_DIR=", "LANG=", "LC_ALL=", "NO_COLOR=", "TZ=")
_LEDGER_RUNS = (
    *("run", "proposal resume", "wake run", "wake via"),
    *("alert set", "alert test", "fact probe", "fact check"),
)
"""The ledger's commands that run a command of the caller's, now or later. So does `--check`."""
_WRITES_TEXT = ("echo", "printf", "cat", "tee", "sed", "gsed", "perl", "cd")


def action(command: str, folder: str) -> Action:
    """Its `written` paths are as the command gives them, and not yet real."""
    script = shell.parse(command)
    level, asked = _level(script)
    written = shell.written(script, folder)
    if level > _READS:  # A value that a program is handed is not shown to the model.
        asked = [words for words in asked if words[:2] != ["fact", "get"]]
    programs = {(shell.without_prefixes(each.words) or [""])[0] for each in script.commands}
    is_text = level == _EDITS and len(written) == 1 and programs.issubset(_WRITES_TEXT)
    texts = _prose(script, command, written) or _texts(script, command)
    return Action(
        [(written[0], command)] if is_text else _also_unquoted(texts),
        written,
        is_harmless=level == _READS,
        only_edits=level == _EDITS,
        runs=level > _READS and not (is_text or _only_replaces(script)),
        is_git=level == _GIT,
        ledger_words=[words[0] for words in asked if words],
    )


def _also_unquoted(texts: list[tuple[str, str]]) -> list[tuple[str, str]]:
    r"""As the program gets it too, since a value may be typed `Backup\ Disk` or `"$A"/"b c"`."""
    (path, text), *rest = texts
    if len(text) > shell.LONGEST_COMMAND or not any(mark in text for mark in "\\'\""):
        return texts
    bare = text.replace("\\\n", "").replace("\\", "").replace("'", "").replace('"', "")
    return [(path, f"{text}\n;{bare}"), *rest]


def _only_replaces(script: Script) -> bool:
    """As `grep -rl OLD . | xargs sed -i …`: it edits files that are not known beforehand."""
    if not script.is_whole or script.documents:
        return False
    for each in script.commands:
        words = _program_and_arguments(each.words)
        if words[:1] == ["xargs"]:
            words = list(dropwhile(lambda word: word[:1] in "-{0123456789", words[1:]))
        elif words[:1] == ["find"] and words.count("-exec") == 1 and "-delete" not in words:
            words = words[words.index("-exec") + 1 :]
        replaces = words and shell.is_in_place(words[0], words[1:])
        if not (replaces or _level_of(each) == _READS) or each.redirected:
            return False
        inner = (found for word in each.typed for found in shell.substitutions(word))
        if any(_level(shell.parse(found))[0] > _READS for found in inner):
            return False
    return True


def _level(script: Script) -> tuple[int, list[list[str]]]:
    """The most that any part of it does, and the words of each ledger command in it."""
    levels, asked = [_READS if script.is_whole else _RUNS], []
    for each in script.commands:
        words = _ledger_words(each.words)
        asked += [] if words is None else [words]
        levels += [_level_of(each), _EDITS if each.redirected else _READS]
        for inner in (found for word in each.typed for found in shell.substitutions(word)):
            levels.append(_level(shell.parse(inner))[0])
    unquoted = (each.body for each in script.documents if not each.is_quoted)
    levels += (_RUNS for body in unquoted if "$(" in body or "`" in body)
    return max(levels), asked


def _level_of(command: Simple) -> int:
    words = _program_and_arguments(command.words)
    if not words:
        return _READS
    if (asked := _ledger_words(command.words)) is not None:
        return _RUNS if _ledger_runs(asked) else _READS
    program, arguments = words[0], words[1:]
    if os.path.dirname(program) not in ("", "/bin", "/usr/bin", "/opt/homebrew/bin"):
        return _RUNS
    if (program := os.path.basename(program)) == "git":
        return _git_level(arguments)
    if program.startswith("python") and arguments == ["-m", "json.tool"]:
        return _READS
    if program in _READERS or (program == "uniq" and sum(w[:1] != "-" for w in arguments) < 2):
        return _READS
    if program in _READERS_UNLESS and not any(
        re.search(_READERS_UNLESS[program], word) for word in arguments
    ):
        return _READS
    return _EDITS if shell.only_writes_files(words) else _RUNS


def _program_and_arguments(words: list[str]) -> list[str]:
    """Less the keywords, wrappers and variables that change nothing of what it does."""

    def is_prefix(word: str) -> bool:
        is_pager = word in ("PAGER=cat", "GIT_PAGER=cat")
        return word in shell.KEYWORDS or is_pager or word.startswith(_HARMLESS_VARIABLES)

    if words[:2] == ["command", "-v"]:
        return ["which", *words[2:]]
    rest = list(dropwhile(is_prefix, words))
    if rest[:1] in (["timeout"], ["xargs"]):
        inner = list(dropwhile(lambda word: word[:1] in "-{0123456789", rest[1:]))
        return inner if inner and not shell.only_writes_files(inner) else rest
    return rest


def _git_level(arguments: list[str]) -> int:
    words = list(arguments)
    while words[:1] in (["-C"], ["--no-pager"], ["-P"], ["--no-optional-locks"]):
        del words[: 2 if words[0] == "-C" else 1]
    running = words and _GIT_RUNS_WITH.get(words[0])
    if running and any(re.match(running, word) for word in words[1:]):
        return _RUNS
    is_reader = not words or words[0] in _GIT_READERS
    return _READS if is_reader or re.fullmatch(_GIT_LISTINGS, " ".join(words)) else _GIT


def _ledger_words(command: list[str]) -> list[str] | None:
    """What follows the program's name, less the global options, if that program is ours."""
    program, *rest = _program_and_arguments(command) or [""]
    name = os.path.basename(program) if os.path.isabs(program) else program
    if name.startswith("python"):
        rest = rest[rest[:1] == ["-P"] :]
        name, rest = (rest[1], rest[2:]) if rest[:2] == ["-m", "ledger"] else ("", [])
    elif name == "git" and rest[:1] == ["ledger"]:
        name, rest = "ledger", rest[1:]
    is_ours = name in ("ledger", "git-ledger")
    return list(GlobalOptions().other_words(iter(rest))) if is_ours else None


def _ledger_runs(words: list[str]) -> bool:
    """Also where the shell, or an option out of place, could make it one that does."""
    if any(word.partition("=")[0] == "--check" for word in words):
        return True
    for first, *second in map(str.split, _LEDGER_RUNS):
        is_unclear = words[1:2] and not words[1].isalpha() and words[1] != "--help"
        if words[:1] == [first] and (not second or words[1:2] == second or is_unclear):
            return True
    return bool(words) and not words[0].isalpha() and words[0] not in ("--help", "-h", "--version")


def _prose(script: Script, command: str, written: list[str]) -> list[tuple[str, str]]:
    """The command, with each page that `cat` writes apart from it. Empty if there is none."""
    pages = []
    for document in script.documents:
        *_, last = shell.parse(document.opening).commands or [Simple([], [], [])]
        names = last.redirected if last.words == ["cat"] and document.is_quoted else []
        paths = [path for path in written for name in names if path.endswith(name)]
        if paths and is_prose(paths[0]):
            pages.append((paths[0], document.body))
            command = command.replace(f"\n{document.body}\n", "\n", 1)
    return [*_texts(shell.parse(command), command), *pages] if pages else []


def _texts(script: Script, command: str) -> list[tuple[str, str]]:
    """The command, with any commit message apart from it."""
    if "commit" not in command or not script.is_whole:
        return [("", command)]
    rest, message = list[str](), list[str]()
    for each in script.commands:
        words = shell.without_prefixes(each.words)
        is_commit, before = words[:1] == ["git"] and "commit" in words, ""
        for word in each.typed:
            is_message = re.fullmatch(r"-[a-z]*m|--message", before) or word[:2] == "-m"
            (message if is_commit and (is_message or word[:10] == "--message=") else rest).append(
                word
            )
            before = word
        rest += [*each.redirected, "\n"]
    for document in script.documents:
        (message if re.search(r"\bgit\b.* commit\b", document.opening) else rest).append(
            document.body
        )
    return (
        [("", " ".join(rest)), (COMMIT_MESSAGE, "\n".join(message))] if message else [("", command)]
    )
