"""What is read without click must be what click would have read."""

import random

from ledger.frontends.cli import main, root
from ledger.frontends.cli.app import App
from ledger.frontends.global_options import GlobalOptions
from ledger.service import table

VALUES = [
    "a",
    "部署",
    "",
    "0",
    "7",
    "-1",
    "1001",
    "1.5",
    "-",
    "--",
    "--json",
    "--why",
    "a=b",
    "Todo",
]


class Recording(App):
    called = None

    def call(self, operation, typed):
        self.called = operation, said(typed), self.folder, self.actor, self.as_json


def said(arguments):
    listed = {k: list(v) if isinstance(v, tuple) else v for k, v in arguments.items()}
    return {name: value for name, value in listed.items() if value not in (None, [])}


def some_line(chance, operation):
    pieces = [[word] for word in operation.name.split("_")]
    for each in operation.parameters:
        values = [*each.type.schema.get("enum", ()), *chance.sample(VALUES, 2), "3"]
        for _ in range(chance.choice([1, 1, 1, 0, 2] if each.positional else [0] * 6 + [1, 1, 2])):
            flags = each.flags and chance.choice([each.flags, each.flags[0].split("/")])
            flag = [chance.choice(flags)] if flags and chance.random() < 0.95 else []
            pieces.append(flag + [chance.choice(values)] * bool(each.metavar))
    for shared in (["-C", "x"], ["-Cy"], ["--as", "bo"], ["--as=amai"], ["--json"]):
        if chance.random() < 0.3:
            pieces.insert(chance.randrange(len(pieces) + 1), shared)
    return [word for piece in pieces for word in piece]


def test_it_agrees_with_click_on_whatever_it_accepts():
    chance, accepted = random.Random(1), set()
    for operation in table.everything().values():
        for line in (some_line(chance, operation) for _ in range(120)):
            if plain := main.parse(line, shared := GlobalOptions()):
                root.run(app := Recording(), line)
                options = shared.folder, shared.actor, shared.as_json
                assert app.called == (operation, said(plain[1]), *options), line
                accepted.add(operation.name)
    assert accepted == table.everything().keys()
