import time

import pytest


@pytest.fixture
def zone(monkeypatch):
    """Sets the local time zone, as a POSIX rule, so that no zone files are needed."""

    def set_zone(rule):
        monkeypatch.setenv("TZ", rule)
        time.tzset()

    yield set_zone
    monkeypatch.undo()
    time.tzset()
