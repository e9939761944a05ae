"""Charts as Plotly's JSON. Each is thinned to what a page can show, and keeps its extremes."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from .._common.values import Array
from .markup import Html, share, tag

Json = dict[str, Any]

#: Told apart with any colour vision.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a52a8", "#8c6d31")
INK, GAIN, LOSS = "#1f2933", "#00805c", "#c0392b"

_STRETCHES, _COLUMNS, _LONGEST_TICK = 700, 240, 22


@dataclass(frozen=True, eq=False)
class Line:
    """`x` holds numbers or datetime64, in order."""

    name: str
    x: Array
    y: Array
    colour: str
    width: float = 1.5
    #: Whether each value held since the point before. Too many of those are drawn as a band.
    stepped: bool = False
    #: A Plotly symbol, to draw marks in place of a line.
    mark: str = ""


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def line_chart(title: str, lines: Sequence[Line], *, height: int = 220, **y_axis: Any) -> Html:
    """A line is drawn over those that follow it, and marks over all."""
    ordered = sorted(reversed(lines), key=lambda line: bool(line.mark))
    layout = {"height": height, "xaxis": _x_axis(lines[0].x), "yaxis": y_axis, "hovermode": "x"}
    series = [one for line in ordered for one in _series(line)]
    if any(map(_is_band, lines)):
        title += ": the mean of each stretch, within its lowest and highest"
    return _chart(title, series, layout, lines if lines[1:] else ())


def heat_map(title: str, x: Array, names: Sequence[str], shares: Array) -> Html:
    """`shares` has a column for each name. A stretch shows its value that is farthest from 0."""
    stretches = _stretches(len(x), _COLUMNS)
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
        "hoverinfo": "skip",
    }
    axes = {"xaxis": {"tickformat": ",.4~%", "zerolinecolor": INK}, "yaxis": _name_axis(names)}
    # Beside the name, since text on a short bar would run into it.
    axes["yaxis"]["ticktext"] = [
        f"{_label(name)} <b>{share(length, '+')}</b>"
        for name, length in zip(names, lengths, strict=True)
    ]
    return _chart(title, [series], axes | {"height": 50 + 26 * len(names)})


def interval_chart(
    title: str, points: Sequence[tuple[str, float, tuple[float, float] | None, str]]
) -> Html:
    """Each point has a name, a value, its interval and a colour."""
    series: list[Json] = []
    for name, value, interval, shade in points:
        common = {"name": _label(name), "hoverinfo": "x"}
        if interval is not None:
            ends = {"symbol": "line-ns-open", "color": shade, "size": 8}
            line = {"mode": "lines+markers", "line": {"color": shade, "width": 2}, "marker": ends}
            series.append(
                common | line | {"x": _cells(np.array(interval)), "y": [_label(name)] * 2}
            )
        dot = {"mode": "markers", "marker": {"color": shade, "size": 10}}
        series.append(common | dot | {"x": _cells(np.array([value])), "y": [_label(name)]})
    axes = {"xaxis": {"zerolinecolor": INK}, "yaxis": _name_axis([point[0] for point in points])}
    return _chart(title, series, axes | {"height": 40 + 28 * len(points)})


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
    return ticks | {"type": "category", "range": [len(names) - 0.5, -0.5], "showgrid": False}


def _is_band(line: Line) -> bool:
    return line.stepped and len(line.y) > 2 * _STRETCHES


def _series(line: Line) -> list[Json]:
    if _is_band(line):
        return _band(line)
    rows = _outline(line.y)
    series: Json = {"name": _label(line.name), "x": _cells(line.x[rows]), "y": _cells(line.y[rows])}
    if line.mark:
        marker = {"symbol": line.mark, "color": line.colour, "size": 8}
        return [series | {"mode": "markers", "marker": marker}]
    style = {"color": line.colour, "width": line.width, "shape": "vh" if line.stepped else "linear"}
    return [series | {"mode": "lines" if len(rows) > 20 else "lines+markers", "line": style}]


def _band(line: Line) -> list[Json]:
    stretches = _stretches(len(line.y), _COLUMNS)
    x = _cells(line.x[[0, *(stretch.stop - 1 for stretch in stretches)]])

    def series(name: str, figure: Callable[[Array], Any], width: float) -> Json:
        y = _cells(np.array([line.y[0], *(figure(line.y[stretch]) for stretch in stretches)]))
        style = {"color": line.colour, "width": width, "shape": "vh"}
        return {"name": _label(line.name + name), "x": x, "y": y, "mode": "lines", "line": style}

    fill = {"fill": "tonexty", "fillcolor": f"{line.colour}30"}
    edges = series(", lowest", np.min, 0), series(", highest", np.max, 0) | fill
    return [*edges, series("", np.mean, line.width)]


def _stretches(length: int, most: int) -> list[slice]:
    edges = np.linspace(0, length, min(length, most) + 1).astype(int)
    return [slice(*pair) for pair in pairwise(edges.tolist())]


def _outline(values: Array) -> Array:
    """The rows to draw: both ends, and each stretch's lowest, its highest and a blank."""
    if len(values) <= 2 * _STRETCHES:
        return np.arange(len(values))
    kept = [0, len(values) - 1]
    for stretch in _stretches(len(values), _STRETCHES):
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
