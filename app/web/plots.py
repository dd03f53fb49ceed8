"""Plots as inline SVG. They take their colours from static/base.css."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup
from rich.cells import cell_len, set_cell_size

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 460, 330, 58, 20, 12, 46
_COLOURS = 8
_CELL, _LETTER, _NAME_CELLS = 38, 7, 24


@dataclass(frozen=True)
class Series:
    name: str  # shown in the legend, if there are several series
    points: Sequence[tuple[float, float]]
    line: bool = True
    dots: bool = True
    notes: Sequence[str] = ()  # a tooltip a point
    guide: bool = False  # a dashed line to compare with


@dataclass(frozen=True)
class Axis:
    title: str
    span: tuple[float, float] | None = None  # by default, round numbers around the points
    log: bool = False
    format: Callable[[float], str] = "{:g}".format

    def ticks(self, values: Sequence[float]) -> list[float]:
        """At least two round numbers. The first and the last are the ends of the axis."""
        low, high = self.span or (min(values, default=1), max(values, default=1))
        if self.log:
            first = math.floor(math.log10(low))
            return [10.0**power for power in range(first, max(math.ceil(math.log10(high)), first + 1) + 1)]
        rough = (high - low) / 5 or abs(high) / 100 or 1
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * n for n in (1, 2, 5, 10) if power * n >= rough * 0.999)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        first -= first == last
        return [round(n * step, 12) for n in range(first, last + 1)]

    def share(self, value: float, ticks: Sequence[float]) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        at, low, high = (math.log10(n) if self.log else n for n in (value, ticks[0], ticks[-1]))
        return (at - low) / (high - low)


def chart(title: str, series: Sequence[Series], x: Axis, y: Axis) -> Markup:
    """A line or scatter plot. Values on a logarithmic axis must be positive."""
    x_ticks = x.ticks([point[0] for each in series for point in each.points])
    y_ticks = y.ticks([point[1] for each in series for point in each.points])
    right, bottom = _WIDTH - _RIGHT, _HEIGHT - _BOTTOM

    def across(value: float) -> float:
        return _LEFT + x.share(value, x_ticks) * (right - _LEFT)

    def up(value: float) -> float:
        return bottom - y.share(value, y_ticks) * (bottom - _TOP)

    parts = [
        _text(x.title, (_LEFT + right) / 2, _HEIGHT - 6, "middle"),
        _text(y.title, 13, (_TOP + bottom) / 2, "middle", turn=90),
    ]
    for tick in x_ticks:
        parts.append(_tag("path", class_="grid", d=f"M{across(tick):.1f} {_TOP}V{bottom}"))
        parts.append(_text(x.format(tick), across(tick), bottom + 18, "middle"))
    for tick in y_ticks:
        parts.append(_tag("path", class_="grid", d=f"M{_LEFT} {up(tick):.1f}H{right}"))
        parts.append(_text(y.format(tick), _LEFT - 7, up(tick) + 4, "end"))
    named, legend = [each for each in series if not each.guide], []
    for number, each in enumerate(named + [each for each in series if each.guide]):
        colour = "guide" if each.guide else f"series-{number % _COLOURS}"
        parts.append(_tag("g", _marks(each, [(across(a), up(b)) for a, b in each.points]), class_=colour))
        legend.append(_tag("li", [_tag("i", class_=colour), each.name]))
    key = _tag("ul", legend, class_="legend") if len(series) > 1 else Markup()
    return _svg(title, _WIDTH, _HEIGHT, parts) + key


def heat_map(
    title: str, rows: Sequence[str], columns: Sequence[str], counts: Sequence[Sequence[int]]
) -> Markup:
    """Each cell is shaded by its share of its row. Cells whose row and column differ have another colour."""
    left = 12 + _LETTER * max((cell_len(_short(name)) for name in [*rows, *columns]), default=0)
    top = 16 + int(left * 0.72)
    parts = [
        _text(_short(name), left + (n + 0.5) * _CELL, top - 8, "start", turn=45)
        for n, name in enumerate(columns)
    ]
    for r, (row, numbers) in enumerate(zip(rows, counts, strict=True)):
        y, total = top + r * _CELL, sum(numbers)
        parts.append(_text(_short(row), left - 8, y + _CELL / 2 + 4, "end"))
        for c, (column, count) in enumerate(zip(columns, numbers, strict=True)):
            x, shade = left + c * _CELL, math.sqrt(count / total) if count else 0.0
            kind = "none" if not count else "right" if row == column else "wrong"
            note = _tag("title", [f"{row} → {column}: {count:,}"])
            box = {"x": x, "y": y, "width": _CELL - 2, "height": _CELL - 2, "rx": 4}
            parts.append(_tag("rect", [note], class_=kind, opacity=f"{shade or 1:.2f}", **box))
            if count:
                shown = str(count) if count < 100_000 else f"{count // 1000}k"
                ink = "count light" if shade > 0.7 else "count"
                parts.append(_text(shown, x + _CELL / 2 - 1, y + _CELL / 2 + 3, "middle", kind=ink))
    return _svg(title, left + len(columns) * _CELL + top - 16, top + len(rows) * _CELL, parts, "heat")


def _marks(series: Series, places: list[tuple[float, float]]) -> list[Markup]:
    marks = []
    if series.line:
        marks.append(_tag("polyline", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in places)))
    if not series.guide and (series.dots or len(places) == 1):
        for (x, y), note in zip(places, series.notes or [series.name] * len(places), strict=True):
            marks.append(_tag("circle", [_tag("title", [note])], cx=f"{x:.1f}", cy=f"{y:.1f}", r=4))
    return marks


def _short(name: str) -> str:
    return name if cell_len(name) <= _NAME_CELLS else set_cell_size(name, _NAME_CELLS - 1) + "…"


def _svg(title: str, width: int, height: int, parts: list[Markup], kind: str = "chart") -> Markup:
    box = f"0 0 {width} {height}"
    return _tag("svg", parts, class_=f"plot {kind}", viewBox=box, width=width, role="img", aria_label=title)


def _text(text: str, x: float, y: float, anchor: str, turn: int = 0, kind: str = "label") -> Markup:
    place = f"translate({x:.1f} {y:.1f})" + (f" rotate(-{turn})" if turn else "")
    return _tag("text", [text], class_=kind, text_anchor=anchor, transform=place)


def _tag(name: str, content: Iterable[str] = (), **attributes: Any) -> Markup:
    """Plain strings, in the content and the attributes, are escaped."""
    spelled = Markup().join(
        Markup(' {}="{}"').format(key.rstrip("_").replace("_", "-"), value)
        for key, value in attributes.items()
    )
    return Markup("<{0}{1}>{2}</{0}>").format(name, spelled, Markup().join(content))
