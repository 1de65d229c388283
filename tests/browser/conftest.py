import pytest

from .portal import open_portal


# Playwright holds the event loop while it lives, so it must not outlast this folder's tests.
@pytest.fixture(scope="package")
def browser(chromium):
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="package")
def portal(browser, node):
    with open_portal(browser, node) as opened:
        yield opened
