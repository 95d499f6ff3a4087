"""What people often type by mistake, which a parser reports only by its own grammar."""

import re

_IN_BOTH = {
    r"^\s*```": "it has a Markdown fence (```)",
    "[\u00a0\u3000]": "it has a no-break or full-width space",
}
IN_JSON = _IN_BOTH | {
    r"^\s*(//|/\*|#)": "JSON has no comments",
    r",\s*[}\]]": "a comma comes before a closing bracket",
    "[“”：，]": "it has a curly quote or full-width punctuation",
}
IN_YAML = _IN_BOTH | {r"^ *\t": "it is indented with a tab", "：": "it has a full-width colon"}


def likely(text: str, slips: dict[str, str]) -> str:
    """A clause on the text at which a parser stopped, or nothing."""
    found = (cause for pattern, cause in slips.items() if re.search(pattern, text, re.M))
    return next((f"; likely cause: {cause}" for cause in found), "")
