"""The weekly digest rides on the hourly job."""

from ledger.client.client import Client


def hourly(client: Client) -> None:
    from ledger.audit import weekly

    weekly.send_if_due(client)
