"""Real Chromium for tests. A test fails if its page logs an error or asks for anything beyond this machine."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

LAPTOP = {"width": 1366, "height": 768}
TABLET = {"width": 820, "height": 1180}
PATIENCE_MS = 60_000  # the machine may be busy
# No name resolves, so a stray request is recorded but reaches nothing.
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Debian's chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        instance = playwright.chromium.launch(executable_path=chromium, args=[OFFLINE, "--no-proxy-server"])
        yield instance
        instance.close()


@pytest.fixture
def open_page(browser):
    """`open_page(url, viewport=LAPTOP, expected_errors=())` gives a Playwright page. A tablet has a touch screen."""
    problems, contexts = [], []

    def check_request(request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob", "file") and address.hostname not in ("127.0.0.1", "localhost"):
            problems.append(f"request to {request.url}")

    def open_one(url, viewport=LAPTOP, expected_errors=()):
        def check_message(message):
            if message.type == "error" and not any(each in message.text for each in expected_errors):
                problems.append(f"{message.text} at {message.location['url']}")

        context = browser.new_context(viewport=viewport, has_touch=viewport is TABLET)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", check_request)
        context.on("console", check_message)
        context.on("weberror", lambda failure: problems.append(str(failure.error)))
        page = context.new_page()
        page.goto(url)
        return page

    yield open_one
    for context in contexts:
        context.close()
    assert problems == []
