"""The wheel carries all that the demo needs."""

import sys
import sysconfig
import zipfile

from tests.harness import PROJECT, process


def test_a_wheel_runs_the_demo_outside_the_checkout(world):
    process(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", world.folder], cwd=PROJECT
    )
    (wheel,) = world.folder.glob("*.whl")
    environment = world.folder / "env"
    process([sys.executable, "-m", "venv", "--without-pip", environment])
    (packages,) = environment.glob("lib/*/site-packages")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(packages)
    # The dependencies come from this environment. Its own link to the checkout is not followed.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = environment / "bin" / "python"
    assert str(packages) in process([python, "-c", "import ledger; print(ledger.__file__)"]).out

    story = process([python, "-m", "ledger", "demo", "demo"]).out
    for scene in (
        "(taken)",
        "(stale-version)",
        "(stale-plan)",
        "commit refused",
        "> mac-1 is being",
    ):
        assert scene in story
    original, restored = (world.adopt(world.folder / "demo" / n) for n in ("ledger", "fresh-mac"))
    assert restored.protected_files() == original.protected_files()
    assert b"git-ledger =" in next(packages.glob("*.dist-info/entry_points.txt")).read_bytes()
