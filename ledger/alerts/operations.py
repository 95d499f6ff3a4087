"""Choosing where this machine sends alerts."""

from ledger.alerts import alerts
from ledger.kernel.errors import Unsettled
from ledger.kernel.text import Words
from ledger.kernel.values import present
from ledger.service import catalogue
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import WEB_ADDRESS, argument, choice, option
from ledger.service.table import operation


@operation(
    argument("[URL]...", dest="urls"),
    option("--command SHELL...", "Gets the text on stdin.", dest="commands"),
    option("--daily", 'Also send "the backup is fine" once a day.'),
    option("--language LANGUAGE", "Default: as before, at first en.", choice(catalogue.LANGUAGES)),
    option("--console URL", "Where links lead. Default: this machine's `serve`.", WEB_ADDRESS),
    local=True,
)
def alert_set(
    client: Client,
    urls: list[str],
    commands: list[str],
    daily: bool,
    language: str | None,
    console: str | None,
) -> Answer:
    """Replace the addresses: bots' webhooks, Apprise URLs or commands. With none, alerts are off.

    A bot may be of Feishu, WeCom or DingTalk. Its signing secret goes right after its webhook.
    --daily, --language or --console alone changes nothing else.

    $ ledger alert set --command 'cat >> ~/ledger-alerts.txt' --daily
    ledger alert set --language zh
    """
    changes = present(language=language, console=console, person=client.named_actor)
    changes |= {"daily": True} if daily else {}
    if urls or commands or not (daily or language or console):
        changes |= alerts.addresses(urls) | {"commands": commands, "daily": daily}
    alerts.configure(client.replica, **changes)
    alerts.tell_others(client.replica)
    return _routes(client)


@operation()
def alert_show(client: Client) -> Answer:
    """Show where alerts go, without the addresses' tokens.

    $ ledger alert show
    """
    return _routes(client)


def _routes(client: Client) -> Answer:
    urls, commands, daily, _, language, console, _ = alerts.settings(client.replica)
    routes = [*map(alerts.masked, urls), *["a command"] * len(commands)]
    words = f"Alerts go to {', '.join(routes)}." if routes else "Alerts are off."
    words += " Also a daily all-clear." * daily + f" They link to {console}" * bool(console)
    return Answer(
        {"routes": routes, "daily": daily, "language": language, "console": console}, words
    )


@operation(local=True)
def alert_test(client: Client) -> Answer:
    """Send a test message.

    $ ledger alert test
    """
    alerts.require_on(client.replica)
    if not alerts.send(client.replica, Words("This is a test. Alerts reach you.")):
        raise Unsettled("the test reached nobody. Check the addresses: ledger alert set URL")
    return Answer({"status": "ok"}, "Sent.")
