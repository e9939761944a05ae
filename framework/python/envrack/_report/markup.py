"""The parts of a page. Any text that is not `Html` is escaped, so users' words stay text."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np

DASH = "\N{EN DASH}"


class Html(str):
    """Finished markup."""


def joined(parts: Iterable[Any]) -> Html:
    """A part that is None is left out."""
    texts = (p if isinstance(p, Html) else escape(str(p)) for p in parts if p is not None)
    return Html("".join(texts))


def tag(name: str, *content: Any, kind: str = "", **attributes: str) -> Html:
    """`kind` is the element's class."""
    attributes |= {"class": kind} if kind else {}
    listed = "".join(f' {key}="{escape(value)}"' for key, value in attributes.items())
    return Html(f"<{name}{listed}>{joined(content)}</{name}>")


def section(title: str, *content: Any) -> Html:
    return tag("section", tag("h2", title), *content)


def remark(*sentences: str) -> Html | None:
    words = " ".join(filter(None, sentences))
    return tag("p", words, kind="quiet") if words else None


def bullets(sentences: Iterable[Any]) -> Html | None:
    items = [tag("li", sentence) for sentence in sentences]
    return tag("ul", *items) if items else None


def notice(title: str, sentences: Sequence[str], kind: str) -> Html | None:
    return tag("aside", tag("b", title), bullets(sentences), kind=kind) if sentences else None


def folded(title: str, *content: Any) -> Html:
    return tag("details", tag("summary", title), *content)


def table(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Html:
    """Each row's first cell names it."""
    head = tag("tr", *(tag("th", cell) for cell in header))
    body = (tag("tr", tag("th", name), *(tag("td", cell) for cell in rest)) for name, *rest in rows)
    kind = "dense" if len(header) > 10 else ""
    return tag(
        "div", tag("table", tag("thead", head), tag("tbody", *body), kind=kind), kind="scroll"
    )


def facts(pairs: Iterable[tuple[str, Any]]) -> Html:
    return tag("dl", *(joined([tag("dt", name), tag("dd", value)]) for name, value in pairs))


def number(value: float | None, form: str = "") -> str:
    """Without a form, in four digits or whole."""
    if value is None or not np.isfinite(value):
        return DASH
    form = form or (",.0f" if abs(value) >= 1000 else ".4g")
    return format(value + 0.0, ".3g" if abs(value) >= 1e12 else form)


def share(value: float | None, sign: str = "") -> str:
    """A share that is small and yet not zero keeps two digits."""
    if value is not None and 0 < abs(value) < 0.001:
        return f"{100 * value:{sign}.2g}%" if abs(value) >= 1e-6 else "0.0%"
    return number(value, f"{sign if value else ''},.1%")


def between(interval: tuple[float, float] | None, form: str = "") -> str:
    return DASH if interval is None else " to ".join(number(end, form) for end in interval)


def moment(time: int | None) -> str:
    """From nanoseconds since 1970, with no more digits than it needs."""
    if time is None:
        return DASH
    return str(np.datetime_as_string(np.datetime64(int(time), "ns"), "auto")).replace("T", " ")
