import os
from collections.abc import Iterator
from tempfile import TemporaryFile

import click

from ledger.cli import importing
from ledger.cli.app import Command
from ledger.cli.writing import Write, delivers
from ledger.importers import sources
from ledger.importers.table import Table
from ledger.importers.table_map import TableMap
from ledger.importers.tally import Row, bring_in


@click.command("sqlite", cls=Command)
@click.argument("database", metavar="DB")
@click.option("--map", "map_file", metavar="FILE", required=True, help="What a row stands for.")
@delivers
def command(write: Write, database: str, map_file: str) -> None:
    """Bring in the new rows of a table, such as an inbox. The database is only read.

    \b
    ledger import sqlite agent.db --map inbox.yaml

    \b
    table: inbox
    kind: message.send
    actor: "{sender}"
    at: "{created_at}"
    zone: UTC
    data: {to: "{recipient}", text: "{body}"}
    then:
      - {kind: message.ack, actor: "{recipient}", when: {read: true}}
    """
    client, mapped = write.app.client, TableMap.read(map_file)
    with TemporaryFile() as rows_read:
        table = Table(client, database, mapped, rows_read)
        name = f"{os.path.basename(database)}.{mapped.table}.jsonl"

        def rows_then_source() -> Iterator[Row]:
            # The source goes first: a rerun after a crash no longer reads what was imported.
            yield from table.rows()
            sources.keep(client, sources.parts(name, rows_read), write.delivery)

        tally = bring_in(client, map_file, rows_then_source(), write.delivery)
    importing.report(write, tally)
