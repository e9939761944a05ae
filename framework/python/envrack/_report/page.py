"""Puts parts into page.html, with Plotly itself, so that the page fetches nothing."""

from collections.abc import Iterable, Mapping
from html import escape
from importlib.resources import files
from string import Template

from plotly.offline import get_plotlyjs

from .markup import Html, joined, tag

Parts = Iterable[Html | None]


def page(title: str, parts: Parts) -> bytes:
    template = Template(files(__package__).joinpath("page.html").read_text("utf-8"))
    text = template.substitute(title=escape(title), content=joined(parts), plotly=get_plotlyjs())
    return text.encode(errors="replace")


def panes(by_title: Mapping[str, Parts]) -> Html:
    """The reader chooses which one is shown. A page has at most one such choice."""
    options = (tag("option", title) for title in by_title)
    choice = tag("select", *options, id="choice", **{"aria-label": "Episode"})
    return joined([choice, *(tag("div", *parts, kind="pane") for parts in by_title.values())])
