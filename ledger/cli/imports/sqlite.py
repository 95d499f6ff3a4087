import click

from ledger.cli.app import Command
from ledger.cli.importing import originals, report, run_import
from ledger.cli.writing import Write, delivers
from ledger.importers.table import Table
from ledger.importers.table_map import TableMap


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
    client, map_read, rows_read = write.app.client, originals(), originals()
    mapped = TableMap.read(map_file, map_read.copy_of(map_file))
    table = Table(client, database, mapped, rows_read.copy_of(f"{database}.{mapped.table}.jsonl"))
    report(write, run_import(write, table.rows(), map_read, kept_first=rows_read))
