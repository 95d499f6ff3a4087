"""A short, seeded run of the fuzz harness, and the inputs on which a long run found faults."""

import pytest

from ledger.frontends.hosts import programs
from tests.faults import fuzz
from tests.faults.generating import capped


@pytest.mark.parametrize("parser", fuzz.PARSERS)
def test_each_parser_answers_or_refuses(parser, tmp_path):
    capped(lambda: [fuzz.attempt(parser, seed, tmp_path) for seed in range(100)])


@pytest.mark.parametrize("piece", ["<<A\n", "${", '\\""', "A=1 ", "cd a;", "1", "*/", "~\0 "])
def test_a_long_shell_command_is_read_to_its_end(piece, tmp_path):
    command = piece * (90_000 // len(piece) // 2 * 2)
    capped(lambda: programs.action(f"rm {command}", str(tmp_path)))
    assert "/a/b" in programs.action(f"{command}\necho > /a/b", str(tmp_path)).written
