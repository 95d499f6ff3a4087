"""The operator's language. `ledger/locale/LANGUAGE.po` has each of our `Words`, by its English."""

import os
from functools import cache

from ledger.kernel import shipped
from ledger.kernel.text import Words

LANGUAGES = ("en", "zh")


@cache
def messages(language: str) -> dict[str, str]:
    from polib import pofile

    found = pofile(os.path.join(shipped.PACKAGE, "locale", f"{language}.po"), encoding="utf-8")
    return {each.msgid: each.msgstr for each in found.translated_entries()}


def translated(text: str, language: str) -> str:
    """Anything but `Words` is someone's own text, and stays as it is."""
    if language == "en" or not isinstance(text, Words):
        return text
    values = {
        n: translated(v, language) if isinstance(v, str) else v for n, v in text.values.items()
    }
    template = messages(language).get(text.template, text.template)
    return template.format_map(values) if values else template


def of_locale() -> str:
    """The language of messages, by the variables that gettext reads."""
    named = filter(None, map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")))
    language = next(named, "")[:2].lower()
    return language if language in LANGUAGES else "en"
