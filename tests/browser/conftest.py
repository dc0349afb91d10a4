"""Starts the system's Chromium for the browser tests."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.support import Browsers

# 127.0.0.1 counts as secure, which would hide what plain HTTP on a LAN lacks.
RESOLVER = "--host-resolver-rules=MAP terminal.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
# Chromium heeds only its last list of these, so this one repeats what Playwright needs off.
OFF_FOR_PLAYWRIGHT = """
    AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync
    DestroyProfileOnBrowserClose HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay
    MediaRouter NetworkTimeServiceQuerying OptimizationHints PaintHolding PreconnectToSearch
    SuppressFullscreenFromUnfocusedView ThirdPartyStoragePartitioning
"""
# These start processes that no test uses, which are half the cost of each new device.
OFF_FOR_SPEED = "SpareRendererForSitePerProcess WebUIOmniboxAimPopup WebUIOmniboxPopup"
FEATURES_OFF = "--disable-features=" + ",".join(f"{OFF_FOR_PLAYWRIGHT} {OFF_FOR_SPEED}".split())

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def launch():
    """Yield a function that starts Chromium with Playwright's options."""
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("Chromium was not found")
    with sync_playwright() as playwright:
        yield lambda **options: playwright.chromium.launch(
            executable_path=path, args=[RESOLVER, FEATURES_OFF], **options
        )


@pytest.fixture(scope="package")
def chromium(launch):
    with launch() as browser:
        yield browser


@pytest.fixture
def browsers(chromium):
    opened = Browsers(chromium)
    yield opened
    opened.close()


# Importing this would add its kind of field to the tests' own process.
collect_ignore = ["new_kind"]
