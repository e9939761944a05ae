"""Both kinds of page, as Debian's Chromium shows and prints them with no network."""

from contextlib import contextmanager

import envrack
import pytest
from playwright.sync_api import expect, sync_playwright
from support.gym import market

pytestmark = pytest.mark.unsanitized("Chromium does not start with a sanitizer's library loaded")

NAMES = ["</script><b>", "BRK.B", 'A&B "x"', "%{y}", "$a$", "ЮГК", "トヨタ", "7203", "&lt;<br>"]
PATIENCE = 120_000  # Milliseconds, for a busy machine.
DRAWN = ".scatterlayer path.js-line, .scatterlayer .point, .barlayer path, .heatmaplayer image"


@pytest.fixture(scope="module")
def browser():
    # Some background requests outlast Playwright's flags. The older ~NOTFOUND is now looked up.
    flags = ["--host-resolver-rules=MAP * ^NOTFOUND", "--disable-gpu"]
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium", args=flags)


@contextmanager
def opened(browser, path, width=1000):
    """Any script error, message or further request fails the test."""
    size = {"width": width, "height": 800}
    with browser.new_context(offline=True, viewport=size, timezone_id="Asia/Tokyo") as context:
        context.set_default_timeout(PATIENCE)
        page, faults, requests = context.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert_all_drawn(page)
        yield page
        assert faults == []
        assert [url for url in requests if not url.startswith(("blob:", "data:"))] == [page.url]


def assert_all_drawn(page):
    sizes = page.locator(".chart:visible").evaluate_all(
        "(charts, drawn) => charts.map(chart => Math.max(0, ...[...chart.querySelectorAll(drawn)]"
        ".map(mark => mark.getBoundingClientRect().width)))",
        DRAWN,
    )
    assert sizes and min(sizes) > 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def figure(page, title):
    return page.locator("figure:visible").filter(has=page.locator(f'b:text-is("{title}")')).first


def hovered(chart, down=0.5):
    area = chart.locator(".nsewdrag")
    box = area.bounding_box()
    area.hover(position={"x": box["width"] / 2, "y": box["height"] * down}, force=True)
    return chart.locator(".hoverlayer")


def portfolio(names):
    manifest = market(40, action={"type": "weights"})
    manifest["data"]["bars"] |= {"symbols": names, "rows": 60}
    return manifest


def test_an_evaluation_shows_names_as_they_are(browser, tmp_path):
    policies = {name: f"constant:0.0{i + 1}" for i, name in enumerate(NAMES[:5])}
    envrack.judge(portfolio(NAMES), policies, random=False).write_page(tmp_path / "page.html")
    with opened(browser, tmp_path / "page.html") as page:
        weights, equity = figure(page, "Weights"), figure(page, "Equity")
        symbols = sorted(NAMES)
        assert weights.locator(".ytick text").all_text_contents() == symbols
        for name in ("%{y}", "</script><b>", "&lt;<br>"):
            expect(hovered(weights, (symbols.index(name) + 0.5) / len(NAMES))).to_contain_text(name)
        assert equity.locator("figcaption span").all_inner_texts()[:-1] == list(policies)
        labels = hovered(equity).locator("text.name")
        expect(labels).to_have_count(len(policies) + 1)
        assert set(policies) <= set(labels.all_text_contents())
        sharpes = figure(page, "Sharpe ratio, with its 95% interval")
        assert sharpes.locator(".ytick text").all_text_contents()[:-1] == list(policies)
        assert set(NAMES) <= set(page.locator("tbody th").all_inner_texts())

        # A listener that is added later sees the charts as the printer does.
        page.evaluate(
            "addEventListener('beforeprint', () => { window.printed = "
            "[...document.querySelectorAll('.main-svg')].map(svg => svg.width.baseVal.value) })"
        )
        assert page.pdf().startswith(b"%PDF") and set(page.evaluate("printed")) == {680}
        assert_all_drawn(page)


def test_a_trace_s_page_draws_each_episode_in_a_narrow_window(browser, cli):
    cli("run", cli.write("m.json", portfolio(NAMES[:2])), "--episodes=2", "--trace=<i>.csv")
    cli("report", "<i>.csv", "--out=page.html")
    with opened(browser, cli.folder / "page.html", width=380) as page:
        assert page.title() == page.inner_text("h1") == "<i>.csv"
        first = page.inner_text(".pane:visible")
        page.select_option("select", index=1)
        assert_all_drawn(page)
        assert page.inner_text(".pane:visible") != first
        titles = page.locator("figcaption b:visible").all_inner_texts()
        assert {f"Weight of {name}" for name in NAMES[:2]} <= set(titles)
