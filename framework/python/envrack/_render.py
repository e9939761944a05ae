"""Pictures of a lane: a component's own, or else a plot of its recent signals."""

import re
from collections import deque

import numpy as np

from ._batch import Batch
from ._common.values import Array
from ._errors import Failure

_STEPS = 160
_PANELS = 5
_WIDTH, _HEIGHT, _MARGIN = 480, 400, 8
_PAPER, _RULE, _INK, _LINE = (255, 255, 255), (225, 225, 225), (60, 60, 60), (31, 100, 180)

# Three pixels by five: an octal digit for each row.
_DOTS = (
    "75557 26227 71747 71317 55711 74717 74757 71122 75757 75717 25755 65656 34443 65556 74647 "
    "74644 34553 55755 72227 11152 55655 44447 57755 65555 25552 65644 25563 65655 34216 72222 "
    "55557 55552 55775 55255 55222 71247 00002 00700 02720 00007 00000"
)
_LETTERS = dict(zip("0123456789abcdefghijklmnopqrstuvwxyz.-+_ ", _DOTS.split(), strict=True))


class Renderer:
    def __init__(self) -> None:
        self._names: list[str] = []
        self._recent: deque[Array] = deque(maxlen=_STEPS)  # By name and lane; the first is `step`.

    def record(self, batch: Batch) -> None:
        if "ppm" in batch.rack.view_formats():
            return
        names = ["step", *_plotted(batch)]
        if names != self._names:
            self._names = names
            self._recent.clear()
        rows = [batch.rack.read(name) for name in names]
        self._recent.append(np.array(rows, dtype=np.float64).reshape(len(names), batch.lanes))

    def draw(self, batch: Batch, lane: int) -> Array:
        if "ppm" in batch.rack.view_formats():
            return _read_ppm(batch.rack.view(lane, "ppm"))
        if not self._recent or np.any(self._recent[-1][0] != batch.rack.read("step")):
            self.record(batch)  # A restore has moved the lanes.
        history = np.array([rows[:, lane] for rows in self._recent]).T
        steps = history[0]
        jumps = np.flatnonzero(~np.isin(np.diff(steps), (0, 1)) | (steps[1:] == 0))
        history = history[:, jumps[-1] + 1 if len(jumps) else 0 :]
        history = history[:, np.append(np.diff(history[0]) != 0, True)]
        picture = np.full((_HEIGHT, _WIDTH, 3), _PAPER, dtype=np.uint8)
        panels = np.array_split(picture, len(history) - 1)
        for panel, name, values in zip(panels, self._names[1:], history[1:], strict=True):
            _plot(panel, name, values)
        return picture


def _plotted(batch: Batch) -> list[str]:
    names = [
        name
        for name, signal in batch.composition.signals.items()
        if signal["type"] in ("f64", "f32")
        and not signal["shape"]
        and {"info", "observed"} & set(signal["flags"])
    ]
    return [*names[: _PANELS - 1], "reward"]


def _plot(panel: Array, name: str, values: Array) -> None:
    panel[-1] = _RULE
    _write(panel[4:, _MARGIN:], f"{name} {values[-1]:.6g}")
    area = panel[18:-5, _MARGIN:-_MARGIN]
    height, width = area.shape[:2]
    values = np.nan_to_num(values / 2)
    spread = np.ptp(values)
    levels = (values.max() - values) / spread if spread > 0 else np.full(len(values), 0.5)
    places = np.arange(len(values)) * (width - 1) / (_STEPS - 1)
    rows = np.rint(np.interp(np.arange(int(places[-1]) + 2), places, levels) * (height - 2))
    top, bottom = np.minimum(rows[:-1], rows[1:]), np.maximum(rows[:-1], rows[1:]) + 1
    every_row = np.arange(height)[:, None]
    area[:, : len(top)][(every_row >= top) & (every_row <= bottom)] = _LINE


def _write(area: Array, words: str) -> None:
    for place, letter in enumerate(words.lower()[: area.shape[1] // 8]):
        rows = np.array([int(digit) for digit in _LETTERS.get(letter, _LETTERS["_"])])
        dots = (rows[:, None] & (4, 2, 1) != 0).repeat(2, axis=0).repeat(2, axis=1)
        area[:10, 8 * place : 8 * place + 6][dots] = _INK


def _read_ppm(data: bytes) -> Array:
    gap = rb"(?:\s|#[^\n]*\n)+"
    header = re.match(rb"P6" + gap + rb"(\d+)" + gap + rb"(\d+)" + gap + rb"255\s", data)
    if header is None or len(data) - header.end() != 3 * int(header[1]) * int(header[2]):
        raise Failure('the view "ppm" is not a binary P6 picture with 8 bits a colour')
    pixels = np.frombuffer(data, np.uint8, offset=header.end())
    return pixels.reshape(int(header[2]), int(header[1]), 3).copy()
