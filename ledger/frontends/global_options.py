"""The options that every command takes, before or after its own words.

The agent hook reads them before each action, so this module imports next to nothing.
"""

from collections.abc import Iterator

FOLDER, ACTOR, JSON = "-C", "--as", "--json"


class GlobalOptions:
    folder: str | None = None
    actor: str | None = None
    as_json = False

    def other_words(self, words: Iterator[str]) -> Iterator[str]:
        """Take the global options out of `words`, as click reads them, and yield the rest.

        A caller that knows a yielded word to be an option takes its value from `words` itself.
        """
        for word in words:
            if word == JSON:
                self.as_json = True
            elif word in (FOLDER, ACTOR) and (value := next(words, None)) is not None:
                setattr(self, "folder" if word == FOLDER else "actor", value)
            elif word.startswith(f"{ACTOR}="):
                self.actor = word.partition("=")[2]
            elif word.startswith(FOLDER) and word != FOLDER:
                self.folder = word.removeprefix(FOLDER)
            else:
                yield word
