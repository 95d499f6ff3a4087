"""The one HTML document, for the console and the board alike. It loads nothing else."""

import re
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from string import Template

from ledger.kernel.values import Json, encode
from ledger.service import catalogue

MARK = '<meta name="generator" content="git-ledger board">'
_SCRIPTS = ("words", "dom", "graph", "panels", "forms", "source", "place", "tools", "app")
_NOT_MARKUP = {ord(character): f"\\u{ord(character):04x}" for character in "<>&\u2028\u2029"}


def html(snapshot: Json = None) -> str:
    """With a `snapshot`, the page reads that in place of a server."""
    return Template(_static("index.html")).substitute(
        mark=MARK,
        policy=policy(is_live=snapshot is None),
        style=_static("console.css"),
        script=_script(),
        messages=encode(_messages()).translate(_NOT_MARKUP),
        data=encode(snapshot).translate(_NOT_MARKUP),
    )


def policy(*, is_live: bool) -> str:
    """The content security policy: our own script and style, by their hashes, and nothing more."""
    return (
        "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; "
        f"style-src '{_hash(_static('console.css'))}'; script-src '{_hash(_script())}'"
        + "; connect-src 'self'"
        * is_live
    )


def phrases() -> list[str]:
    """The English of all that the scripts say."""
    return re.findall(r'\b_\("([^"]+)"\)', _script())


def _messages() -> dict[str, str]:
    return {each: catalogue.messages("zh").get(each, each) for each in phrases()}


def _script() -> str:
    return '"use strict";\n' + "".join(_static(f"{name}.js") for name in _SCRIPTS)


def _static(name: str) -> str:
    return (Path(__file__).with_name("static") / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return "sha256-" + b64encode(sha256(text.encode()).digest()).decode()
