"""A real `ledger serve`, and a real browser."""

import json
import os

import httpx2
import pytest
from playwright.sync_api import sync_playwright

from tests.harness import program

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True}
DESK = {"viewport": {"width": 1280, "height": 800}}


class Served:
    def __init__(self, clone, *flags, env=None):
        self.process = clone.start("--json serve", *flags, env=os.environ | (env or {}))
        line = self.process.stdout.readline()
        assert line.startswith('{"url"'), line + self.process.communicate()[1]
        self.answer = json.loads(line)
        self.link = self.answer["url"]
        self.address = self.link.partition("/sign-in")[0]
        self.port = self.address.rpartition(":")[2]

    def visitor(self):
        return httpx2.Client(base_url=self.address, trust_env=False, timeout=60)

    def operator(self):
        client = self.visitor()
        assert client.get(self.link).status_code == 303
        client.headers["Origin"] = self.address
        return client

    def stop(self):
        """Returns what it wrote to standard error."""
        self.process.terminate()
        said = self.process.communicate(timeout=30)[1]
        assert "Traceback" not in said, said
        return said


def call(client, operation, **arguments):
    return client.post("/api/call", json={"operation": operation, "arguments": arguments})


@pytest.fixture
def serve():
    started = []

    def start(clone, *flags, **options):
        started.append(Served(clone, *(flags or ("--port", "0")), **options))
        return started[-1]

    yield start
    for each in started:
        if each.process.returncode is None:
            each.stop()


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program("chromium"))
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser):
    """Opens an address. An error in the page, or a request to elsewhere, fails the test."""
    contexts, trouble = [], []

    def opened(address, own, **options):
        contexts.append(browser.new_context(**{"locale": "en-US"} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda said: "Failed to load" in said.text or trouble.append(said.text))
        page.on("request", lambda r: r.url.startswith(own) or trouble.append(r.url))
        page.goto(address)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert trouble == []


@pytest.fixture
def console(serve, visit):
    def opened(clone, **options):
        served = serve(clone)
        return visit(served.link, served.address, **options)

    return opened
