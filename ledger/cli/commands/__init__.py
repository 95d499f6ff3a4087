"""One module for each command, named after it and imported only when it runs.

Each defines `command`, and `SECTION`: where `ledger --help` lists it.
"""
