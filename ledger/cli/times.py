"""Options that take a time. `intake.times` reads one, and `client.past` travels there."""

import click

at_option = click.option(
    "--at", metavar="SEQ|TIME", help="As it was then: 42, '2026/9/11 14:00', '2h ago'."
)
