"""Names that differ, although the eye cannot tell them apart."""

import re
import unicodedata

from ledger.kernel.intent import Intent
from ledger.kernel.model.policy import Policy
from ledger.kernel.state import State

_INVISIBLE = (
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
_AS_LATIN = str.maketrans(
    "аԁеһіјӏорԛѕԝхускмнтвүѵ" + "αικνορτυχϲϳ" + "ıɑɡɩոսօ",
    "adehijlopqswxyckmhtbyv" + "aikvoptuxcj" + "iaginuo",
)
"""Cyrillic, Greek and other letters that look like Latin ones, in one case or the other."""
_WITHIN_LATIN = str.maketrans("01", "ol")


def skeleton(name: str) -> str:
    """What it looks like. Most names, Chinese ones too, are their own."""
    if name.isascii():
        return name
    return re.sub(_INVISIBLE, "", unicodedata.normalize("NFKC", name)).translate(_AS_LATIN)


def _closely(name: str) -> str:
    return skeleton(name).translate(_WITHIN_LATIN).replace("rn", "m")


def problem(intent: Intent, state: State) -> str | None:
    """Why the intent's actor or subject passes for a known one, if it is new and does."""
    type_, _, named = intent.subject.partition("/")
    keys = Policy.read(state).keys
    if not keys and (intent.actor + intent.principal + named).isascii():
        return None
    for name in dict.fromkeys([intent.actor, intent.principal, *[named] * (type_ == "seat")]):
        if name not in keys and not state.get(f"seat/{name}"):
            known = [each for each in keys if _closely(each) == _closely(name)]
            known += [skeleton(name)] * bool(state.get(f"seat/{skeleton(name)}"))
            if known:
                return in_words(name, known[0])
    if not state.get(intent.subject) and state.get(skeleton(intent.subject)):
        return in_words(intent.subject, skeleton(intent.subject))
    return None


def in_words(name: str, known: str) -> str:
    return f"the name {name!a} cannot be told from {known} by eye. Type that one, or choose another"
