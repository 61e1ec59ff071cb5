"""Learning curves of groups of runs, with their seeds or the 95% interval over them."""

import io
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bgai.errors import InputError
from bgai.estimates import Estimate
from bgai.experiments.groups import Group
from bgai.experiments.runs import Curve
from bgai.extras import needing
from bgai.text import plain_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PR = "strength/pr"
_PANELS = {
    _PR: "PR (lower is stronger)",
    "vs_greedy/win_rate": "Share of games won against greedy",
    "vs_shipped/adjusted_points_per_game": "Points a game against the shipped net, less luck",
}
_AXES = {"games": "Games of self-play", "cpu": "CPU minutes"}
_SEEDS_FOR_A_BAND = 6  # the interval over fewer is wider than the seeds lie apart, and hides the other groups
_COLOURS, _MARKERS = 10, ".x+12"


def plot_groups(groups: Sequence[Group], against: str) -> "Figure":
    with needing("plot"):
        from matplotlib.figure import Figure
    if against not in _AXES:
        raise InputError(f"curves are drawn against {' or '.join(_AXES)}, not {against!r}")
    figure = Figure(figsize=(12, 4.2), layout="constrained")
    panels = dict(zip(_PANELS, figure.subplots(1, len(_PANELS)), strict=True))
    curves = [list({run.seed: run.curves() for run in group.runs}.values()) for group in groups]
    for tag, axes in panels.items():
        for number, (group, seeds) in enumerate(zip(groups, curves, strict=True)):
            if found := [each[tag] for each in seeds if tag in each]:
                _draw(axes, found, against, number, group.label, in_ratios=tag == _PR)
    if not panels[_PR].lines:
        raise InputError("there are no curves to plot: these runs were not measured (eval_share = 0)")
    panels[_PR].set_yscale("log")
    panels[_PR].yaxis.set_major_formatter("{x:g}")
    panels[_PR].yaxis.set_minor_formatter(lambda value, _: f"{value:g}" * (f"{value:e}"[0] in "25"))
    for tag, axes in panels.items():
        axes.set_title(_PANELS[tag], fontsize="medium")
        axes.set_xlabel(_AXES[against])
        axes.locator_params("x", nbins=5)
        axes.xaxis.set_major_formatter("{x:,.8g}")
        axes.grid(alpha=0.3, which="both")
    figure.legend(handles=panels[_PR].lines, loc="outside lower center", ncols=min(3, len(groups)), frameon=False)
    return figure


def _draw(axes: "Axes", seeds: list[Curve], against: str, number: int, label: str, *, in_ratios: bool) -> None:
    from matplotlib.collections import LineCollection

    colour, marker = f"C{number}", _MARKERS[number // _COLOURS % len(_MARKERS)]
    x, means, low, high = _band(seeds, against, in_ratios=in_ratios)
    axes.plot(x, means, marker=marker, color=colour, label=plain_text(label).replace("$", r"\$"))
    if len(seeds) >= _SEEDS_FOR_A_BAND:
        axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
    else:
        lines = [np.column_stack([_along(curve, against), curve.values]) for curve in seeds]
        axes.add_collection(LineCollection(lines, colors=colour, alpha=0.5, linewidths=0.7, zorder=1))
        axes.autoscale_view()


def _along(curve: Curve, against: str) -> NDArray:
    return curve.games if against == "games" else curve.cpu_minutes


def _band(curves: list[Curve], against: str, *, in_ratios: bool) -> NDArray[np.float64]:
    """x, mean, low and high at the steps that all runs share, and at their ends, which a budget in minutes moves."""
    shared = reduce(np.intersect1d, [curve.games[:-1] for curve in curves])
    picks = [np.append(np.searchsorted(curve.games, shared), len(curve.games) - 1) for curve in curves]
    xs = [_along(curve, against)[pick] for curve, pick in zip(curves, picks, strict=True)]
    values = np.array([curve.values[pick] for curve, pick in zip(curves, picks, strict=True)])
    estimates = map(Estimate.of_mean, (np.log(values.clip(0.01)) if in_ratios else values).T)
    band = np.array([(each.mean, each.low, each.high) for each in estimates]).T
    band[~np.isfinite(band)] = np.nan
    return np.vstack([np.mean(xs, axis=0), np.exp(band) if in_ratios else band])


def picture_format(path: Path) -> str:
    if path.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg"):
        raise InputError(f"{path}: a plot's name must end in .png, .svg, .pdf or .jpg")
    return path.suffix[1:].lower()


def picture_bytes(figure: "Figure", path: Path) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=picture_format(path), dpi=100)
    return content.getvalue()
