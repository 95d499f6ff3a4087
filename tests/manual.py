"""Running the `sh` blocks of a page of the manual, as a reader would type them."""

import re

from tests.harness import PROJECT, process

_BLOCK = re.compile(r"^ *```sh\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
_EXITS = re.compile(r"^(.*?)\s+# exits (\d+)\b.*$", re.MULTILINE)


def blocks(page, heading=None):
    """The blocks of a page, or of the section under one of its `##` headings."""
    text = (PROJECT / page).read_text()
    if heading:
        assert f"\n## {heading}\n" in text, f"{page} has no section {heading}"
        text = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return _BLOCK.findall(text)


def run_page(page, heading=None, *, cwd=None, env=None):
    """Run the blocks as one script. Each line must succeed, unless it ends in `# exits N`."""
    found = blocks(page, heading)
    assert found, f"{page} has nothing to run"
    script = _EXITS.sub(r'status=0; \1 || status=$?; test "$status" = \2', "".join(found))
    return process(["bash", "-euxc", script], cwd=cwd, env=env)
