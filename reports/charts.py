"""Line charts as inline SVG: no script and no inline style. base.css gives them their colours."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from reports import formats

Style = Literal["first", "second", "third", "fourth", "guide"]

WIDTH, HEIGHT = 460, 310
LEFT, RIGHT, TOP, BOTTOM = 70, 440, 22, 264
MOST_POINTS = 1000


@dataclass(frozen=True)
class Series:
    name: str
    x: ArrayLike
    y: ArrayLike
    style: Style = "first"
    filled: bool = False


@dataclass(frozen=True)
class Axis:
    """An end left as None fits the data."""

    name: str
    kind: Literal["number", "count", "percent", "log"] = "number"
    low: float | None = 0
    high: float | None = None


@dataclass(frozen=True)
class Mark:
    """A labelled point or, without `y`, an upright line."""

    name: str
    x: float
    y: float | None = None


def line_chart(
    title: str,
    caption: str,
    series: Sequence[Series],
    x: Axis,
    y: Axis,
    marks: Sequence[Mark] = (),
) -> Markup:
    """A <figure> with its caption and legend. All text is escaped, and long series are thinned."""
    across = _Scale.fit(x, [each.x for each in series] + [m.x for m in marks], LEFT, RIGHT)
    up = _Scale.fit(y, [each.y for each in series], BOTTOM, TOP)
    drawing = [
        *_axes(across, up),
        *(_line(each, across, up) for each in reversed(series)),
        *(_mark(each, across, up) for each in marks),
    ]
    key = Markup(
        '<li><svg width="26" height="8" aria-hidden="true">'
        '<path class="series {0.style}" d="M2 4H24"/></svg>{0.name}</li>'
    )
    legend = Markup().join(key.format(each) for each in series)
    return Markup(
        '<figure class="chart"><figcaption><strong>{0}</strong> {1}</figcaption>'
        '<svg viewBox="0 0 {2} {3}" role="img" aria-label="{0}">{4}</svg>{5}</figure>'
    ).format(
        title,
        caption,
        WIDTH,
        HEIGHT,
        Markup().join(drawing),
        Markup('<ul class="legend">{}</ul>').format(legend) if len(series) > 1 else "",
    )


@dataclass(frozen=True)
class _Scale:
    axis: Axis
    low: float
    high: float
    start: int
    end: int

    @classmethod
    def fit(cls, axis: Axis, data: Sequence[ArrayLike], start: int, end: int) -> "_Scale":
        values = np.concatenate([[], *(np.ravel(each) for each in data)])
        values = values[np.isfinite(values) & ((values > 0) | (axis.kind != "log"))]
        least, most = (values.min(), values.max()) if len(values) else (1.0, 1.0)
        if axis.kind == "log":
            low = axis.low or least
            return cls(axis, low, max(axis.high or most, low * 10), start, end)
        low = least if axis.low is None else axis.low
        high = most if axis.high is None else axis.high
        if high <= low:
            high = low + max(abs(low), 1)
        step = _step(axis, high - low)
        if axis.low is None:
            low = math.floor(low / step) * step
        if axis.high is None:
            high = math.ceil(high / step - 1e-9) * step
        return cls(axis, low, high, start, end)

    def place(self, values: ArrayLike) -> list[float]:
        points = np.append([self.low, self.high], np.clip(values, self.low, self.high))
        if self.axis.kind == "log":
            points = np.log(points)
        return list(np.interp(points[2:], points[:2], [self.start, self.end]).round(1).tolist())

    def ticks(self) -> list[tuple[float, str]]:
        if self.axis.kind == "log":
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            factors = (1, 3) if len(powers) < 6 else (1,)
            values = [f * 10.0**p for p in powers[:: len(powers) // 8 + 1] for f in factors]
            values = [value for value in values if self.low <= value <= self.high]
        else:
            step = _step(self.axis, self.high - self.low)
            first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
            values = [number * step for number in range(first, last + 1)]
        write = formats.percent if self.axis.kind == "percent" else _short
        return list(zip(self.place(values), map(write, values), strict=True))


def _step(axis: Axis, extent: float) -> float:
    power = 10.0 ** math.floor(math.log10(extent / 6))
    step = next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power * 6 >= extent)
    return max(step, 1) if axis.kind == "count" else step


def _short(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.4g}{suffix}"
    return formats.figure(value)


def _axes(across: _Scale, up: _Scale) -> list[Markup]:
    grid = Markup('<path class="grid" d="M{} {}L{} {}"/>')
    text = Markup('<text x="{}" y="{}" text-anchor="{}">{}</text>')
    parts = [
        text.format((LEFT + RIGHT) / 2, HEIGHT - 6, "middle", across.axis.name),
        Markup('<g transform="rotate(-90)">{}</g>').format(
            text.format(-(TOP + BOTTOM) / 2, 12, "middle", up.axis.name)
        ),
    ]
    for x, label in across.ticks():
        parts += [grid.format(x, TOP, x, BOTTOM), text.format(x, BOTTOM + 18, "middle", label)]
    for y, label in up.ticks():
        parts += [grid.format(LEFT, y, RIGHT, y), text.format(LEFT - 7, round(y + 4), "end", label)]
    return parts


def _line(series: Series, across: _Scale, up: _Scale) -> Markup:
    x, y = np.ravel(series.x), np.ravel(series.y)
    if not len(x):
        return Markup()
    kept = np.linspace(0, len(x) - 1, min(len(x), MOST_POINTS)).round().astype(int)
    xs, ys = across.place(x[kept]), up.place(y[kept])
    # The closing h0 draws a series of one point as a dot.
    path = "M" + "L".join(f"{a:g} {b:g}" for a, b in zip(xs, ys, strict=True)) + "h0"
    line = Markup('<path class="series {}" d="{}"/>').format(series.style, path)
    if not series.filled:
        return line
    area = f"{path}V{BOTTOM}H{xs[0]:g}Z"
    return Markup('<path class="area {}" d="{}"/>').format(series.style, area) + line


def _mark(mark: Mark, across: _Scale, up: _Scale) -> Markup:
    (x,) = across.place(mark.x)
    if mark.y is None:
        shape = Markup('<line x1="{0}" x2="{0}" y1="{1}" y2="{2}"/>').format(x, 6, BOTTOM)
        baseline = TOP - 6.0
    else:
        (y,) = up.place(mark.y)
        shape = Markup('<circle cx="{}" cy="{}" r="5.5"/>').format(x, y)
        baseline = min(y + 18, BOTTOM - 8)
    anchor, offset = ("end", -8) if x > RIGHT - 130 else ("start", 8)
    return Markup(
        '<g class="mark">{}<text x="{:g}" y="{:g}" text-anchor="{}">{}</text></g>'
    ).format(shape, x + offset, baseline, anchor, mark.name)
