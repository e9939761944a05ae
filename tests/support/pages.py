"""Reads what a page says and draws, with no browser."""

import html
import json
import re

from support.cli import trading

_FIGURE = r'<figcaption><b>(.*?)</b>.*?<script type="application/json">(.*?)</script>'


class Page:
    def __init__(self, path):
        self.source = path.read_text()
        self.body = self.source[self.source.index("<body>") : self.source.index("<script>")]
        #: Pairs of a title and Plotly's figure.
        self.charts = [(_text(t), json.loads(f)) for t, f in re.findall(_FIGURE, self.body)]
        self.text = _text(re.sub(r"<script.*?</script>", "", self.body))

    def chart(self, title):
        return next(figure for name, figure in self.charts if name == title)

    def lines(self, title):
        return {html.unescape(line["name"]): line["y"] for line in self.chart(title)["data"]}

    def table(self, section):
        """The first one under that heading, by its rows' names and then by its header."""
        rest = self.body[self.body.index(f"<h2>{html.escape(section)}") :]
        rows = re.findall(r"<tr>(.*?)</tr>", rest[: rest.index("</table>")])
        header, *cells = ([*map(_text, re.findall(r"<t[hd]>(.*?)</t[hd]>", row))] for row in rows)
        return {row[0]: dict(zip(header[1:], row[1:], strict=True)) for row in cells}


def paying_funding(cli):
    """A manifest, and actions that hold a flat price while funding takes half the capital."""
    cli.write_bars([100] * 52)
    rates = (f"2024-01-{1 + hour // 24:02}T{hour % 24:02}:30:00Z,0.01" for hour in range(1, 51))
    cli.write("funding.csv", "\n".join(["timestamp,funding_rate", *rates]))
    manifest = trading(exchange={"type": "simulated", "funding": {"table": "funding"}})
    manifest["data"]["funding"] = {"type": "table", "path": "funding.csv"}
    return manifest, [1] * 51


def _text(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())
