"""Read a shell command into its simple commands, and find the files that it plainly writes.

It knows redirections and the usual programs, to catch a habit early. What a script does it cannot
see: the git hooks and `ledger verify` are there for that.
"""

import os
import re
from itertools import dropwhile, islice

from ledger.kernel.light_typing import NamedTuple

LONGEST_COMMAND = 100_000
_MOST_MATCHES = 200
_DEEPEST_GLOB = 100
_LONGEST_PATH = 4096
_HERE_DOCUMENT = r"(?<!<)<<-?[ \t]*+([\"'\\]?)(\w++)[\"']?"
_TOKEN = re.compile(
    r"""\#[^\n]*|(?P<redirect>\d*+(?:&>>?|>[>|&]?|<++&?))|(?P<end>[;&|()\n])"""
    r"""|(?P<word>(?:[^\s;&|()<>"'\\]|\\.|"(?:[^"\\]|\\.)*+"|'[^']*+')++)"""
    r"""|(?P<unclosed>["'].*)""",
    re.S,
)
_PIECE = r"""(?s)'([^']*)'|"((?:[^"\\]|\\.)*+)"|\\(.)|([^"'\\]+)"""
_VARIABLE = r"(?a)\$(?:(\w+)|\{(\w++)\})"
KEYWORDS = ("command", "time", "if", "elif", "while", "until", "do", "then", "else", "{", "!")
_PREFIXES = ("sudo", "env", "nohup", *KEYWORDS)
_WRITE_ALL = ("rm", "mv", "tee", "sponge", "truncate", "unlink", "shred", "touch")
_WRITE_LAST = ("cp", "install", "ln", "rsync")
_IN_PLACE = ("sed", "gsed", "perl", "yq")


class Simple(NamedTuple):
    """One program with its arguments."""

    typed: list[str]
    words: list[str]
    """With quotes taken off, and the hook's own environment filled in."""
    redirected: list[str]
    """The files that its output is sent to."""


class HereDocument(NamedTuple):
    opening: str
    """The line that starts it."""
    body: str
    is_quoted: bool


class Script(NamedTuple):
    commands: list[Simple]
    documents: list[HereDocument]
    is_whole: bool
    """It was read to its end: it is not too long, and leaves no quote open."""


def parse(command: str) -> Script:
    text, documents = _without_here_documents(command[:LONGEST_COMMAND])
    commands, is_whole = [Simple([], [], [])], len(command) <= LONGEST_COMMAND
    redirect = ""
    for token in _TOKEN.finditer(text.replace("\\\n", "")):
        word, last = token["word"], commands[-1]
        if token["end"] or token["unclosed"]:
            commands.append(Simple([], [], []))
            is_whole &= not token["unclosed"]
        elif word and not redirect:
            last.typed.append(word)
            last.words.append(_expanded(word))
        elif word:
            is_descriptor = redirect.endswith("&") and (word.isdecimal() or word == "-")
            is_written = ">" in redirect and not (is_descriptor or _is_device(word))
            last.redirected.extend([_expanded(word)] * is_written)
            is_whole &= not substitutions(word)
        redirect = token["redirect"] or ""
    return Script([each for each in commands if any(each)], documents, is_whole)


def substitutions(word: str) -> list[str]:
    """The commands that the shell runs to make a word. One that is hard to delimit is `?`."""
    if "`" not in word and "$(" not in word:
        return []
    pieces = (quoted or bare for _, quoted, _, bare in re.findall(_PIECE, word))
    text = re.sub(r"(?s)\\.", "", "".join(pieces))
    rest = re.sub(inner := r"\$\(([^()`]*)\)", "", text)
    return re.findall(inner, text) + ["?"] * ("`" in rest or "$(" in rest)


def written(script: Script, folder: str) -> list[str]:
    found: list[str] = []
    for each in script.commands:
        words = without_prefixes(each.words)
        found += (os.path.join(folder, path) for path in each.redirected)
        if words[:1] == ["cd"]:
            there = os.path.join(folder, words[1] if words[1:] else os.path.expanduser("~"))
            folder = there if len(there) <= _LONGEST_PATH else folder
        elif words:
            found += _operands(os.path.basename(words[0]), words[1:], folder)
    possible = (each for each in dict.fromkeys(found) if not _is_device(each))
    return [path for each in possible for path in _matches(each)]


def without_prefixes(words: list[str]) -> list[str]:
    """From the program's name on."""
    return list(dropwhile(lambda word: word in _PREFIXES or is_assignment(word), words))


def is_assignment(word: str) -> bool:
    return "=" in word and word.partition("=")[0].isidentifier()


def only_writes_files(words: list[str]) -> bool:
    """Whether `written` knows all that this program does."""
    program = os.path.basename(words[0])
    return program in (*_WRITE_ALL, "cp") or is_in_place(program, words[1:])


def is_in_place(program: str, arguments: list[str]) -> bool:
    return program in _IN_PLACE and any(
        re.match(r"-[a-zA-Z0]*i|--in-?place", word) for word in arguments
    )


def _without_here_documents(text: str) -> tuple[str, list[HereDocument]]:
    if "<<" not in text:
        return text, []
    lines, kept, documents = text.split("\n"), [], []
    last_seen = {line.strip(): number for number, line in enumerate(lines)}
    numbered = enumerate(lines)
    for number, line in numbered:
        if (start := re.search(_HERE_DOCUMENT, line)) and last_seen.get(start[2], 0) > number:
            body = []
            while (following := next(numbered)[1]).strip() != start[2]:
                body.append(following)
            documents.append(HereDocument(line, "\n".join(body), bool(start[1])))
            line = line[: start.start()] + line[start.end() :]
        kept.append(line)
    return "\n".join(kept), documents


def _expanded(word: str) -> str:
    text = word
    if any(mark in word for mark in "'\"\\$"):
        text = "".join(
            literal
            or escaped
            or re.sub(_VARIABLE, lambda v: os.environ.get(v[1] or v[2], v[0]), quoted or bare)
            for literal, quoted, escaped, bare in re.findall(_PIECE, word)
        )
    text = text.replace("\0", "")  # As a shell drops it.
    return os.path.expanduser(text) if word.startswith("~") else text


def _operands(program: str, arguments: list[str], folder: str) -> list[str]:
    if program == "git" and arguments[:1] in (["rm"], ["mv"]):
        program, *arguments = arguments
    paths = [os.path.join(folder, word) for word in arguments if word and word[0] != "-"]
    if program in (*_WRITE_LAST, "mv") and len(paths) > 1 and os.path.isdir(paths[-1]):
        inside = [os.path.join(paths[-1], name) for path in paths[:-1] for name in _names(path)]
        return inside + paths[:-1] * (program == "mv")
    if program in _WRITE_ALL:
        return paths
    if program in _WRITE_LAST:
        return paths[-1:]
    if is_in_place(program, arguments):
        return [found for path in paths for found in _matches(path) if os.path.isfile(found)]
    if program == "dd":
        return [os.path.join(folder, word[3:]) for word in arguments if word.startswith("of=")]
    return []


def _names(source: str) -> list[str]:
    """What it is called in the folder that it goes to. `a/` may mean `a`, or all that is in it."""
    has_content = source.endswith(("/", "/.")) and os.access(source, os.R_OK)
    content = os.listdir(source)[:_MOST_MATCHES] if has_content else []
    return [os.path.basename(os.path.normpath(source)), *content]


def _matches(path: str) -> list[str]:
    if len(path) > _LONGEST_PATH or path.count("/") > _DEEPEST_GLOB:
        return [path] * (len(path) <= _LONGEST_PATH)
    if "*" not in path and "?" not in path:
        return [path]
    from glob import iglob

    return list(islice(iglob(path), _MOST_MATCHES))


def _is_device(path: str) -> bool:
    return path.startswith("/dev/") and not path.startswith(("/dev/shm/", "/dev/tcp/", "/dev/udp/"))
