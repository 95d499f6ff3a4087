"""Running the `sh` blocks of a page of the manual, as a reader would type them."""

import re

from tests.harness import PROJECT, process

_BLOCK = re.compile(r"^ *```sh\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
_EXITS = re.compile(r"^(.*?)\s+# exits (\d+)\b.*$", re.MULTILINE)


def sections(page):
    """The text under each `##` or `###` heading."""
    _, *parts = re.split(r"^###? (.*)\n", (PROJECT / page).read_text(), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def blocks(page, heading=None):
    """The blocks of a page, or of the text from one of its headings to the next."""
    text = (PROJECT / page).read_text()
    if heading:
        assert heading in sections(page), f"{page} has no section {heading}"
        text = sections(page)[heading]
    return _BLOCK.findall(text)


def run_page(page, heading=None, *, cwd=None, env=None):
    """Run the blocks as one script. Each line must succeed, unless it ends in `# exits N`."""
    found = blocks(page, heading)
    assert found, f"{page} has nothing to run"
    script = _EXITS.sub(r'status=0; \1 || status=$?; test "$status" = \2', "".join(found))
    return process(["bash", "-euxc", script], cwd=cwd, env=env)
