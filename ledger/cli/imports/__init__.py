"""One module for each subcommand of `ledger import`, named after it. Each defines `command`."""
