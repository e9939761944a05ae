"""Draws the README's pictures. Each is of a real run of the `envrack` on the PATH."""

import html
import io
import shlex
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
from PIL import Image
from playwright.sync_api import sync_playwright
from plotly.subplots import make_subplots

ROOT = Path(__file__).resolve().parents[1]
MANIFESTS = ROOT / "examples" / "manifests"
PICTURES = ROOT / "docs" / "pictures"
WIDTH = 900
SWAP_STEP = 120
BLUE, ORANGE, GREY = "#2563eb", "#d9600a", "#555555"


def envrack(folder: Path, *words: str | Path) -> str:
    """Runs the command, and gives its log."""
    done = subprocess.run(["envrack", *words], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stderr


def report_page(folder: Path) -> Path:
    """A rule that follows a weak hint, which was planted in the market."""
    rule = '{"type": "formula", "expression": "hint[0] > 0 ? 2 : 0"}'
    options = ["--set", "data.bars.planted=0.06", "--from", "2023-01-01", "--policy", rule]
    envrack(folder, "evaluate", MANIFESTS / "planted.json", *options, "--out", "report.html")
    return folder / "report.html"


def swap_page(folder: Path) -> Path:
    """A long position, whose reward starts to charge for drawdowns halfway."""
    old, new = "pnl", "drawdown_penalty"
    options = ["--policy", "buy_and_hold", "--set", f'reward={{"type": "{old}"}}']
    swap = ["--steps", str(2 * SWAP_STEP), "--swap", f'{SWAP_STEP}:reward={{"type": "{new}"}}']
    swap += ["--trace", "trace.csv"]
    log = envrack(folder, "run", MANIFESTS / "trading.json", *options, *swap)
    trace = pd.read_csv(folder / "trace.csv")
    before, after = trace[trace.step <= SWAP_STEP], trace[trace.step > SWAP_STEP]

    figure = make_subplots(rows=2, shared_xaxes=True, vertical_spacing=0.06)
    figure.add_scatter(x=trace.step, y=trace.equity, line_color=GREY, showlegend=False)
    for name, rows, colour in (
        (old, before, BLUE),
        (new, after, ORANGE),
    ):
        figure.add_bar(x=rows.step, y=rows.reward, name=name, marker_color=colour, row=2, col=1)
    figure.add_vline(SWAP_STEP + 0.5, line={"dash": "dot", "color": GREY})
    figure.update_layout(
        template="plotly_white",
        height=330,
        margin={"l": 70, "r": 20, "t": 30, "b": 45},
        legend={"orientation": "h", "x": 0.5, "xanchor": "center", "y": 1.12},
        barmode="overlay",
        yaxis_title="Equity",
        yaxis2_title="Reward",
        xaxis2_title="Step",
    )
    command = f"envrack run trading.json {shlex.join(options)} \\\n    {shlex.join(swap)}"
    page = folder / "swap.html"
    page.write_text(
        '<!doctype html><meta charset="utf-8"><body style="margin: 0">'
        '<pre style="margin: 0; padding: 14px; background: #1f2430; color: #eee; font-size: 12px">'
        f"$ {html.escape(command)}\n{html.escape(log)}</pre>"
        f"{figure.to_html(full_html=False, config={'staticPlot': True})}",
        encoding="utf-8",
    )
    return page


def photograph(page: Path, picture: Path) -> None:
    """From the top of the page to the end of its first chart."""
    with sync_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ^NOTFOUND", "--disable-gpu"]
        browser = playwright.chromium.launch(executable_path="/usr/bin/chromium", args=flags)
        tab = browser.new_page(
            offline=True, viewport={"width": WIDTH, "height": 600}, device_scale_factor=1.5
        )
        tab.set_default_timeout(300_000)  # Milliseconds, for a busy machine.
        tab.goto(page.as_uri())
        chart = tab.locator(".js-plotly-plot").first
        chart.locator("path.js-line").first.wait_for(state="attached")
        bottom = chart.evaluate("chart => chart.getBoundingClientRect().bottom")
        shot = tab.screenshot(
            full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom}
        )
    few_colours = Image.open(io.BytesIO(shot)).quantize(128, Image.Quantize.FASTOCTREE)
    few_colours.save(picture, optimize=True)
    print(f"{picture.relative_to(ROOT)}: {picture.stat().st_size // 1000} kB")


def main() -> None:
    PICTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        photograph(report_page(Path(folder)), PICTURES / "report.png")
        photograph(swap_page(Path(folder)), PICTURES / "swap.png")


if __name__ == "__main__":
    main()
