"""The report's charts, as SVG. This is the only module that needs matplotlib."""

import io
import math
from statistics import median
from typing import Any, Optional, Sequence

from matplotlib import rc_context, ticker
from matplotlib.figure import Figure

from .results import CPU, TIME, Row, Run
from .stats import estimate
from .table import number, unit

# Names in a saved run are text, never formulas. The salt makes the same run give the same file.
_STYLE = {"font.size": 9, "axes.titlesize": 10, "axes.spines.top": False,
          "axes.spines.right": False, "text.parse_math": False, "svg.fonttype": "none",
          "svg.hashsalt": "parlane"}
_COLOURS = {"serial": "#444444", "native": "#0b62c4", "openmp": "#e08a00", "tbb": "#1c9a6c"}
_PEER_COLOUR = "#b4b8bf"
_PEER_MARKERS = "vs^DPX*<"
_ACROSS = 3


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


def _draw_bars(axes: Any, run: Run, row: Row, figure: str) -> None:
    label, scale = unit(run)
    names = [name for name in run.names() if row.values(name, figure)]
    estimates = [estimate([value / scale for value in row.values(name, figure)]) for name in names]
    medians = [each.median for each in estimates]
    # One collapsed runtime must not flatten the others, so its bar is cut short.
    longest = min(max(medians), 4 * median(medians)) if figure == TIME else max(medians)
    axes.barh(names, [min(value, longest) for value in medians], height=0.72,
              color=[_COLOURS.get(name, _PEER_COLOUR) for name in names])
    for position, each in enumerate(estimates):
        end = min(each.median, longest)
        if each.low and each.median <= longest:
            end = min(each.high, 1.1 * longest)
            axes.plot([each.low, end], [position, position], color="black", linewidth=0.8)
        cut = "... " if each.median > longest else ""
        axes.text(end + 0.04 * longest, position, cut + number(each.median), va="center",
                  fontsize=8)
    axes.set_xlim(0, 1.35 * longest or 1)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.spines["bottom"].set_visible(False)
    axes.set_title(f"{row.name}{', CPU time' * (figure == CPU)} ({label})", loc="left")


def bars(run: Run, rows: Sequence[Row]) -> Optional[bytes]:
    """A panel for each row, with a bar for each runtime."""
    panels = [(row, figure) for row in rows for figure in (TIME, CPU)
              if (figure == TIME or row.name in ("asleep", "program"))
              and any(row.values(name, figure) for name in run.names())]
    if not panels:
        return None
    with rc_context(_STYLE):
        most = max(len(row.results) for row in rows)
        figure, axes = _figure(len(panels), 0.9 + 0.17 * most)
        for each, (row, shown) in zip(axes, panels):
            _draw_bars(each, run, row, shown)
        return _svg(figure)


def _draw_curves(axes: Any, run: Run, family: str, rows: Sequence[Row]) -> None:
    peers = run.names("peer")
    for name in run.names():
        points = [(int(row.name.rpartition("/")[2]), median(row.values("serial"))
                   / median(row.values(name))) for row in rows if row.values(name)]
        if name == "serial" or not points:
            continue
        peer = name in peers
        axes.plot(*zip(*points), label=name, color=_COLOURS.get(name, _PEER_COLOUR), markersize=4,
                  marker=_PEER_MARKERS[peers.index(name) % len(_PEER_MARKERS)] if peer else "o",
                  linewidth=0.8 if peer else 1.6, zorder=2 if peer else 3)
    axes.axhline(1, color=_COLOURS["serial"], linewidth=0.6, linestyle=":")
    axes.set_xscale("log")
    values = [int(row.name.rpartition("/")[2]) for row in rows]
    if len(values) <= 5:
        axes.set_xticks(values)
    axes.xaxis.set_major_formatter(ticker.EngFormatter(places=0, sep=""))
    axes.minorticks_off()
    axes.set_ylim(bottom=0)
    axes.set_ylabel("speed-up over serial")
    axes.set_title(family, loc="left")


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
