"""The wheel carries all that the demo and the console need."""

import subprocess

import pytest

from tests.frontends.console.conftest import Served, call
from tests.harness import PROJECT, Clone, process, words
from tests.installation import Installation

STORY = (
    "(exit 0: the action is allowed)",
    "now stale: task/migrate",
    "The ledger stopped this action",
    '.env:1 still holds "db-1"',
    'value was "db-1", and is now "db-2"',
    "(exit 2: the action is denied)",
    "task/migrate was planned before this",
    "(exit 0: the action is allowed)",
    'It names "db-1", which was replaced',
    "> db-1 is being retired",
    "commit refused",
    "ok: 10 entries",
)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installation.of_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture
def python(installed, monkeypatch):
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
    found = process([installed.python, "-c", "import ledger; print(ledger.__file__)"])
    assert found.out.startswith(str(installed.packages))
    return installed.python


def test_a_wheel_has_both_commands(installed):
    scripts = next(installed.packages.glob("*.dist-info/entry_points.txt")).read_text()
    assert "\nledger =" in scripts and "\ngit-ledger =" in scripts


def test_a_wheel_runs_the_demo_outside_the_checkout(world, python):
    rest = process([python, "-m", "ledger", "demo", "demo"]).out
    for line in STORY:
        assert line in rest
        rest = rest.partition(line)[2]
    original, restored = (world.adopt(world.folder / "demo" / n) for n in ("mac-2", "fresh-mac"))
    assert restored.protected_files() == original.protected_files()
    task = restored.fields("task/migrate")
    assert (task["title"], task["status"]) == ("Migrate the orders", "done")
    assert task["cites"] == {"fact/db.host": 2}


def test_a_wheel_runs_the_console_outside_the_checkout(ledger, python):
    class FromWheel(Clone):
        def start(self, *command, env):
            arguments = [python, "-m", "ledger", *self._options("ops"), *words(command)]
            pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
            return subprocess.Popen(arguments, env=env, encoding="utf-8", **pipes)

    served = Served(FromWheel(ledger.path), "--port", "0")
    try:
        operator = served.operator()
        page = operator.get("/").text
        assert call(operator, "fact_set", name="a", value="1").status_code == 200
    finally:
        served.stop()
    static = PROJECT / "ledger/frontends/console/static"
    for file in (*static.glob("*.js"), *static.glob("*.css")):
        assert file.read_text().strip() in page, file.name
    assert ledger.fields("fact/a") == {"value": "1"}
