import pytest


@pytest.fixture
def ledger(world):
    """Seat amai has moved from mac-1 to mac-3, and there is a record."""
    ledger = world.ledger()
    (world.folder / "proof.txt").write_text("the proof\n")
    ledger("record add proof.txt")
    ledger("seat place amai mac-1")
    ledger("seat place amai mac-3 --expect 1 --why re-imaged")
    return ledger
