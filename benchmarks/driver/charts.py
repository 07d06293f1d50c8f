"""The report's charts, as SVG. This is the only module that needs matplotlib."""

import io
import math
from statistics import median
from typing import Any, NamedTuple, Optional, Sequence

from matplotlib import rc_context, ticker
from matplotlib.figure import Figure

from .results import CPU, TIME, Row, Run
from .stats import estimate
from .table import number, unit
from .text import printable

# Names in a saved run are text, never formulas. The salt makes the same run give the same file.
_STYLE = {"font.size": 9, "axes.titlesize": 10, "axes.spines.top": False,
          "axes.spines.right": False, "text.parse_math": False, "svg.fonttype": "none",
          "svg.hashsalt": "parlane"}
_COLOURS = {"serial": "#444444", "native": "#0b62c4", "openmp": "#e08a00", "tbb": "#1c9a6c"}
_PEER_COLOUR = "#b4b8bf"
_PEER_MARKERS = "vs^DPX*<"
_ACROSS = 3


class _Bar(NamedTuple):
    label: str
    runtime: str
    values: list[float]
    pale: bool = False


class _Panel(NamedTuple):
    title: str
    bars: list[_Bar]


def _figure(panels: int, height: float) -> tuple[Any, list[Any]]:
    across = min(panels, _ACROSS)
    down = math.ceil(panels / across)
    figure = Figure(figsize=(4 * across, height * down))
    # Fixed margins: automatic layout would take most of the report's time.
    figure.subplots_adjust(left=1.15 / (4 * across), right=1 - 0.15 / (4 * across), wspace=0.45,
                           top=1 - 0.35 / (height * down), bottom=0.45 / (height * down),
                           hspace=0.8 / (height - 0.8))
    return figure, [figure.add_subplot(down, across, index + 1) for index in range(panels)]


def _svg(figure: Any) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return image.getvalue()


def _draw_bars(axes: Any, panel: _Panel, scale: float) -> None:
    estimates = [estimate([value / scale for value in bar.values]) for bar in panel.bars]
    ends = [each.high if each.high < math.inf else each.median for each in estimates]
    # One collapsed runtime must not flatten the others, so it is cut short, with an arrow.
    limit = min(max(ends), 4 * median(each.median for each in estimates) or math.inf)
    for position, (bar, each, end) in enumerate(zip(panel.bars, estimates, ends)):
        axes.barh(position, min(each.median, limit), height=0.72, alpha=0.4 if bar.pale else 1,
                  color=_COLOURS.get(bar.runtime, _PEER_COLOUR))
        text = number(each.median)
        if each.high < math.inf:
            axes.plot([min(each.low, limit), min(end, limit)], [position, position], color="black",
                      linewidth=0.8)
            text += f" ({number(each.low)}\u2013{number(end)})" * (end > limit)
        if end > limit:
            axes.plot(limit, position, marker=">", markersize=5, color="black")
        axes.text(min(end, limit) + 0.06 * limit, position, text, va="center", fontsize=8)
    axes.set_xlim(0, (1.9 if max(ends) > limit else 1.3) * limit or 1)
    axes.set_ylim(len(panel.bars) - 0.4, -0.6)
    axes.set_xticks([])
    axes.set_yticks(range(len(panel.bars)), [printable(bar.label) for bar in panel.bars])
    axes.tick_params(length=0)
    axes.spines["bottom"].set_visible(False)
    axes.set_title(printable(panel.title), loc="left")


def _bar_chart(panels: Sequence[_Panel], scale: float) -> Optional[bytes]:
    panels = [panel for panel in panels if panel.bars]
    if not panels:
        return None
    with rc_context(_STYLE):
        figure, axes = _figure(len(panels), 0.9 + 0.17 * max(len(panel.bars) for panel in panels))
        for each, panel in zip(axes, panels):
            _draw_bars(each, panel, scale)
        return _svg(figure)


def bars(run: Run, rows: Sequence[Row]) -> Optional[bytes]:
    """A panel for each row, with a bar for each runtime."""
    label, scale = unit(run)
    return _bar_chart([
        _Panel(f"{row.name}{', CPU time' * (figure == CPU)} ({label})",
               [_Bar(name, name, values) for name in run.names()
                if (values := row.values(name, figure))])
        for figure in (TIME, CPU) for row in rows
        if figure == TIME or row.name == "asleep" or row.group == "program"], scale)


def changes(old: Run, new: Run) -> Optional[bytes]:
    """A panel for each row that both runs have, with an old and a new bar for each runtime."""
    label, scale = unit(new)
    return _bar_chart([
        _Panel(f"{row.name} ({label})",
               [bar for name in new.names()
                if earlier.values(name) and row.values(name) and name not in row.failures
                for bar in (_Bar(name, name, earlier.values(name), pale=True),
                            _Bar("", name, row.values(name)))])
        for row in new.rows if (earlier := old.row(row.name))], scale)


def _point(row: Row) -> int:
    return int(row.name.rpartition("/")[2])


def _draw_intervals(axes: Any, rows: Sequence[Row], runtime: str, colour: str) -> None:
    for row in rows:
        if row.values(runtime) and (time := estimate(row.values(runtime))).low:
            serial = median(row.values("serial"))
            axes.plot([_point(row)] * 2, [serial / time.high, serial / time.low], color=colour,
                      linewidth=0.8, marker="_")


def _draw_curves(axes: Any, run: Run, family: str, rows: Sequence[Row]) -> None:
    peers = run.names("peer")
    scaling = rows[0].group == "program"
    for name in run.names():
        points = [(_point(row), median(row.values("serial")) / median(row.values(name)))
                  for row in rows if row.values(name)]
        if name == "serial" or not points:
            continue
        peer = name in peers
        colour = _COLOURS.get(name, _PEER_COLOUR)
        axes.plot(*zip(*points), label=printable(name), color=colour, markersize=4,
                  marker=_PEER_MARKERS[peers.index(name) % len(_PEER_MARKERS)] if peer else "o",
                  linewidth=0.8 if peer else 1.6, zorder=2 if peer else 3)
        if scaling:
            _draw_intervals(axes, rows, name, colour)
    axes.axhline(1, color=_COLOURS["serial"], linewidth=0.6, linestyle=":")
    axes.set_xscale("log")
    values = [_point(row) for row in rows]
    if len(values) <= 5 or scaling:
        axes.set_xticks(values)
    axes.xaxis.set_major_formatter(ticker.EngFormatter(places=0, sep=""))
    axes.minorticks_off()
    axes.set_ylim(bottom=0)
    axes.set_ylabel("speed-up over serial")
    axes.set_xlabel("threads" * scaling)
    axes.set_title("scaling" if scaling else printable(family), loc="left")


def curves(run: Run, rows: Sequence[Row]) -> Optional[bytes]:
    """A panel for each family of rows named FAMILY/NUMBER, with a line for each runtime."""
    families: dict[str, list[Row]] = {}
    for row in rows:
        family, _, point = row.name.rpartition("/")
        if family and point.isdecimal() and row.values("serial"):
            families.setdefault(family, []).append(row)
    if not families:
        return None
    with rc_context(_STYLE):
        figure, axes = _figure(len(families), 3.8)
        for each, (family, members) in zip(axes, families.items()):
            _draw_curves(each, run, family, members)
        figure.subplots_adjust(bottom=1.1 / figure.get_figheight())
        handles = {line.get_label(): line for each in axes
                   for line in each.get_legend_handles_labels()[0]}
        figure.legend(handles.values(), handles.keys(), loc="lower center", frameon=False,
                      ncol=2 * min(len(axes), _ACROSS))
        return _svg(figure)
