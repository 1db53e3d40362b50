import shutil

import pytest


# Playwright holds an event loop while it runs, which must not outlast these tests.
@pytest.fixture(scope="module")
def tab():
    """One tab of a real browser, since starting one takes longer than most tests."""
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright: pip install playwright")
    if (chromium := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("needs Chromium on the PATH: apt-get install chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_context(offline=True).new_page()
        page.set_default_timeout(120_000)
        yield page
        browser.close()


@pytest.fixture
def show(tab, tmp_path):
    """Opens a result's report from its file. Any console message, script error or request fails the test."""
    path, trouble = tmp_path / "report.html", []
    listeners = {
        "console": lambda message: trouble.append(message.text),
        "pageerror": lambda error: trouble.append(str(error)),
        "request": lambda request: request.url == path.as_uri() or trouble.append(request.url),
    }

    def opened(result, width=1000, **options):
        result.report(path, **options)
        tab.set_viewport_size({"width": width, "height": 700})
        tab.goto(path.as_uri())
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield opened
    tab.evaluate("0")  # Lets the last events arrive.
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []
