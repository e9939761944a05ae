"""Charts as Plotly's JSON. Each is thinned to what a page can show, and keeps its extremes."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from .._values import Array
from .markup import Html, tag

Json = dict[str, Any]

#: Told apart with any colour vision.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a52a8", "#8c6d31")
INK, GAIN, LOSS = "#1f2933", "#00805c", "#c0392b"

_STRETCHES, _MAP_COLUMNS, _LONGEST_TICK = 700, 240, 22


@dataclass(frozen=True, eq=False)
class Line:
    """`x` holds numbers or datetime64, in order."""

    name: str
    x: Array
    y: Array
    colour: str
    width: float = 1.5
    #: Whether each value held since the point before.
    stepped: bool = False
    #: A Plotly symbol, to draw marks in place of a line.
    mark: str = ""


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def line_chart(title: str, lines: Sequence[Line], *, height: int = 220, **y_axis: Any) -> Html:
    """A line is drawn over those that follow it, and marks over all."""
    ordered = sorted(reversed(lines), key=lambda line: bool(line.mark))
    layout = {"height": height, "xaxis": _x_axis(lines[0].x), "yaxis": y_axis, "hovermode": "x"}
    return _chart(title, [_series(line) for line in ordered], layout, lines if lines[1:] else ())


def heat_map(title: str, x: Array, names: Sequence[str], shares: Array) -> Html:
    """`shares` has a column for each name. A stretch shows its value that is farthest from 0."""
    stretches = _stretches(len(x), _MAP_COLUMNS)
    farthest = np.array(
        [np.take_along_axis(shares[s], np.abs(shares[s]).argmax(0)[None], 0)[0] for s in stretches]
    )
    most = float(np.abs(farthest).max()) or 1.0
    scale = [[0, "#b34700"], [0.5, "#ffffff"], [1, "#005a8d"]]
    shape = {"colorscale": scale, "zmin": -most}
    if farthest.min() >= 0:
        shape = {"colorscale": [[0, scale[1][1]], scale[2]], "zmin": 0}
    series = shape | {
        "type": "heatmap",
        "x": _cells(x[[stretch.start for stretch in stretches]]),
        "y": [_label(name) for name in names],
        "z": [_cells(row, 4) for row in farthest.T],
        "zmax": most,
        "ygap": 2,
        "colorbar": {"tickformat": ".3~%", "thickness": 10, "outlinewidth": 0},
        "hovertemplate": "%{y}<br>%{x}<br>%{z:.2%}<extra></extra>",
    }
    axes = {"xaxis": _x_axis(x) | {"showgrid": False}, "yaxis": _name_axis(names)}
    return _chart(title, [series], axes | {"height": 70 + 22 * len(names)})


def bar_chart(title: str, bars: Sequence[tuple[str, float, float, str]]) -> Html:
    """Each bar has a name, the shares at which it starts and ends, and a colour."""
    names, starts, ends, colours = zip(*bars, strict=True)
    lengths = _cells(np.subtract(ends, starts))
    series = {
        "type": "bar",
        "orientation": "h",
        "y": [_label(name) for name in names],
        "base": _cells(np.array(starts)),
        "x": lengths,
        "marker": {"color": colours},
        "customdata": lengths,
        "hovertemplate": "%{customdata:+.2%}<extra></extra>",
    }
    axes = {"xaxis": {"tickformat": ",.4~%", "zerolinecolor": INK}, "yaxis": _name_axis(names)}
    return _chart(title, [series], axes | {"height": 50 + 26 * len(names)})


def interval_chart(
    title: str, points: Sequence[tuple[str, float, tuple[float, float] | None, str]]
) -> Html:
    """Each point has a name, a value, its interval and a colour."""
    series: list[Json] = []
    for name, value, interval, shade in points:
        common = {"name": _label(name), "hoverinfo": "x"}
        if interval is not None:
            line = {"mode": "lines", "line": {"color": shade, "width": 3}}
            series.append(
                common | line | {"x": _cells(np.array(interval)), "y": [_label(name)] * 2}
            )
        dot = {"mode": "markers", "marker": {"color": shade, "size": 10}}
        series.append(common | dot | {"x": _cells(np.array([value])), "y": [_label(name)]})
    axes = {"xaxis": {"zerolinecolor": INK}, "yaxis": _name_axis([point[0] for point in points])}
    return _chart(title, series, axes | {"height": 60 + 26 * len(points)})


def _chart(title: str, series: list[Json], layout: Json, keyed: Iterable[Line] = ()) -> Html:
    # No "<" is left to close the script that holds this.
    text = json.dumps({"data": series, "layout": layout}, allow_nan=False, separators=(",", ":"))
    keys = (
        tag("span", tag("i", kind=line.mark, style=f"background:{line.colour}"), line.name)
        for line in keyed
    )
    return tag(
        "figure",
        tag("figcaption", tag("b", title), *keys),
        tag("div", kind="chart", style=f"height:{layout['height']}px"),
        tag("script", Html(text.replace("<", "\\u003c")), type="application/json"),
    )


def _label(name: str) -> str:
    """Plotly reads tags and entities in any label, and %{...} and $...$ in some."""
    return re.sub(r"[&<>%$]", lambda found: f"&#{ord(found[0])};", name)


def _x_axis(x: Array) -> Json:
    return {"type": "date"} if x.dtype.kind == "M" else {"type": "linear"}


def _name_axis(names: Sequence[str]) -> Json:
    """As categories, or a name such as 7203 would be read as a number."""
    cut = _LONGEST_TICK - 1
    short = (name if len(name) <= _LONGEST_TICK else name[:cut] + "…" for name in names)
    ticks = {"tickvals": [_label(name) for name in names], "ticktext": list(map(_label, short))}
    return ticks | {"type": "category", "autorange": "reversed", "showgrid": False}


def _series(line: Line) -> Json:
    rows = _outline(line.y, _STRETCHES)
    series: Json = {"name": _label(line.name), "x": _cells(line.x[rows]), "y": _cells(line.y[rows])}
    if line.mark:
        marker = {"symbol": line.mark, "color": line.colour, "size": 7}
        return series | {"mode": "markers", "marker": marker}
    # Steps between thinned points would stretch an extreme over what was left out.
    shape = "vh" if line.stepped and len(rows) == len(line.y) else "linear"
    style = {"color": line.colour, "width": line.width, "shape": shape}
    return series | {"mode": "lines" if len(rows) > 20 else "lines+markers", "line": style}


def _stretches(length: int, most: int) -> list[slice]:
    edges = np.linspace(0, length, min(length, most) + 1).astype(int)
    return [slice(*pair) for pair in pairwise(edges.tolist())]


def _outline(values: Array, stretches: int) -> Array:
    """The rows to draw: both ends, and each stretch's lowest, its highest and a blank."""
    if len(values) <= 2 * stretches:
        return np.arange(len(values))
    kept = [0, len(values) - 1]
    for stretch in _stretches(len(values), stretches):
        part = values[stretch]
        known = np.isfinite(part)
        extremes = np.where(known, part, np.inf).argmin(), np.where(known, part, -np.inf).argmax()
        kept += [stretch.start + row for row in (*extremes, *np.flatnonzero(~known)[:1])]
    return np.unique(kept)


def _cells(values: Array, digits: int = 8) -> list[Any]:
    if values.dtype.kind == "M":  # As text, since Plotly shows a number in the reader's zone.
        unit = next((u for u in ("D", "m", "s") if (values == values.astype(f"M8[{u}]")).all()), "")
        return list(values.astype(f"M8[{unit or 'ms'}]").astype(str).tolist())
    if values.dtype.kind in "iu":
        return list(values.tolist())
    return [float(f"{v:.{digits}g}") if np.isfinite(v) else None for v in values.tolist()]
