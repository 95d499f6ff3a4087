"""Send the weekly digest and the daily report from the hourly job."""

from ledger.service.client import Client


def hourly(client: Client) -> None:
    from ledger.features.audit import digest, report

    digest.send_if_due(client)
    report.send_if_due(client)
