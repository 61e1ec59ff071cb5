import json

import pytest
from playwright.sync_api import expect, sync_playwright
from web_helpers import CHROMIUM_FLAGS, FIREFOX, Player, chromium, installed, serving

from bgai.web.http.server import warm_up
from bgai.web.play.opponents import Nets

PATIENCE = 90_000  # milliseconds


@pytest.fixture(scope="session")
def runs_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("runs")


@pytest.fixture(scope="session")
def nets(runs_folder):
    nets = Nets(None, [runs_folder])
    warm_up(nets.default)
    return nets


@pytest.fixture
def site(tmp_path, nets):
    with serving(tmp_path / "matches.sqlite3", nets) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    """Chromium, or with BGAI_BROWSER=firefox the Firefox on PATH, driven through WebDriver BiDi.

    For Firefox, install playwright==1.59.0: version 1.66 sends a command that Firefox ESR 153 does not know.
    """
    program = installed("firefox", "firefox-esr") if FIREFOX else chromium()
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        if FIREFOX:
            browser = playwright.firefox.launch(executable_path=program, channel="moz-firefox")
        else:
            browser = playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def new_player(browser, site):
    """Opens browsers. The test fails if one logs an error or asks anything of another server."""
    contexts, problems = [], []

    def open_browser(settings=None, refusals=(), **options):
        """`refusals` are the HTTP statuses that the test provokes, which Chromium logs as errors."""
        stored = {"name": "bgai.settings.1", "value": json.dumps({"pace": 0, "autoRoll": False} | (settings or {}))}
        state = {"origins": [{"origin": site.address.rstrip("/"), "localStorage": [stored]}]}
        context = browser.new_context(storage_state=state, **{"viewport": {"width": 1100, "height": 640}} | options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE)

        def log(message):
            if message.type in ("error", "warning") and not any(f"status of {n}" in message.text for n in refusals):
                problems.append(message.text)

        context.on("console", log)
        context.on("weberror", lambda error: problems.append(error.error.stack))
        context.on("request", lambda request: request.url.startswith(site.address) or problems.append(request.url))
        return Player(context.new_page(), site)

    yield open_browser
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def player(new_player):
    return new_player()
