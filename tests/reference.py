"""Generates docs/reference.md from the commands, schemas and rules: python -m tests.reference"""

import inspect
from contextlib import closing
from itertools import groupby

import click

from ledger.features.audit import sql
from ledger.frontends.cli.root import SECTIONS, root, sections
from ledger.kernel.model import schemas
from ledger.kernel.rules import codes
from ledger.storage.index.index import Index
from tests.harness import PROJECT

PAGE = PROJECT / "docs" / "reference.md"
GLOBAL = ("-C", "--as", "--json")
WRITING = ("--why", "--expect", "--cite", "--key", "--dry-run", "--pushed", "--wait")


def commands(group=root, path=("ledger",)):
    """Every command that can be run, with the words that lead to it."""
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if command.hidden:
            continue
        if not isinstance(command, click.Group) or command.invoke_without_command:
            yield (*path, name), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


def options(command):
    return {p.opts[0]: p for p in command.params if isinstance(p, click.Option) and not p.hidden}


def rejection_codes():
    return codes.described()


def cell(text):
    return " ".join(text.split()).replace("|", "\\|")


def table(headings, rows):
    lines = [f"| {' | '.join(map(cell, line))} |" for line in (headings, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(headings), *lines[1:]])


def option_rows(command, flags):
    context = click.Context(command)
    records = (options(command)[flag].get_help_record(context) for flag in flags)
    return [(f"`{usage}`", meaning) for usage, meaning in records]


def command_row(path, command):
    usage = [*path[1:], *command.collect_usage_pieces(click.Context(command))[1:]]
    writes = set(WRITING) <= options(command).keys()
    own = [flag for flag in options(command) if flag not in GLOBAL + (WRITING if writes else ())]
    summary = inspect.cleandoc(command.help).partition("\n\n")[0]
    return f"`{' '.join(usage)}`" + "†" * writes, summary, f"`{' '.join(own)}`" if own else ""


def kind_lines():
    for family, kinds in groupby(schemas.kinds(), lambda kind: kind.partition(".")[0]):
        yield f"- `{family}.`: {', '.join(kind.partition('.')[2] for kind in kinds)}"


def sql_views():
    with closing(Index.scratch()) as index:
        views = sql.catalogue(index)
    return [(f"`{name}`", f"`{' '.join(columns)}`") for name, columns in views.items()]


def page():
    every = dict(commands())
    writer = every["ledger", "seat", "retire"]
    parts = [
        "# Reference",
        "Generated from the commands, the schemas and the rules by `python -m tests.reference`. "
        "`ledger COMMAND --help` explains each option, with an example. "
        "Exit statuses are in [concepts](concepts.md#exit-statuses).",
        "## Shared options",
        "Every command takes the first three, before or after its name. Those marked † take all.",
        table(("Option", "Meaning"), option_rows(writer, GLOBAL + WRITING)),
    ]
    for section in SECTIONS:
        parts.append(f"## {section}")
        rows = [command_row(p, c) for p, c in every.items() if section == sections()[p[1]]]
        parts.append(table(("Command", "What it does", "Its own options"), rows))
    parts += [
        "## Kinds",
        "`ledger schema` says what each asks, and `ledger schema KIND` what its `data` takes. "
        "Those that start with `ledger.` come from the ledger's own commands only.",
        "\n".join(kind_lines()),
        "## Rejection codes",
        "Down to `stale-plan`, they are in the order checked.",
        table(("Code", "Meaning"), ((f"`{c}`", m) for c, m in rejection_codes().items())),
        "## SQL views",
        "These are what `ledger query` reads. `changes` has a row for each field that an entry set "
        "or removed. The index's own tables, under `main.`, may change in any release.",
        table(("View", "Columns"), sql_views()),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
