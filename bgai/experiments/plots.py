"""Learning curves of groups of runs, each inside the 95% interval over its seeds."""

import io
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bgai.errors import InputError
from bgai.estimates import Estimate
from bgai.experiments.runs import Curve, Run
from bgai.extras import needing
from bgai.files import write_atomically
from bgai.net.files.checkpoint import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PR = "strength/pr"
_PANELS = {
    _PR: "PR (lower is stronger)",
    "vs_greedy/win_rate": "Share of games won against greedy",
    "vs_shipped/adjusted_points_per_game": "Points a game against the shipped net, less luck",
}
_AXES = {"games": "Games of self-play", "cpu": "CPU minutes"}


def plot_groups(groups: Sequence[tuple[str, Sequence[Run]]], path: PathLike | None, against: str) -> "Figure":
    with needing("plot"):
        from matplotlib.figure import Figure
    if against not in _AXES:
        raise InputError(f"curves are drawn against {' or '.join(_AXES)}, not {against!r}")
    figure = Figure(figsize=(12, 4.2), layout="constrained")
    panels = dict(zip(_PANELS, figure.subplots(1, len(_PANELS)), strict=True))
    for number, (label, runs) in enumerate(groups):
        curves = list({run.seed: run.curves() for run in runs}.values())
        for tag, axes in panels.items():
            if found := [each[tag] for each in curves if tag in each]:
                x, means, low, high = _band(found, against, in_ratios=tag == _PR)
                axes.plot(x, means, ".-", color=f"C{number}", label=label.replace("$", r"\$"))
                # A band over two seeds can be vast, and must not set the scale.
                limits = axes.dataLim.frozen()
                axes.fill_between(x, low, high, color=f"C{number}", alpha=0.18, linewidth=0)
                axes.dataLim.set(limits)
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
    if path:
        _save(figure, Path(path).expanduser())
    return figure


def _band(curves: list[Curve], against: str, *, in_ratios: bool) -> NDArray[np.float64]:
    """x, mean, low and high at the steps that all runs share, and at their ends, which a budget in minutes moves."""
    shared = reduce(np.intersect1d, [curve.games[:-1] for curve in curves])
    picks = [np.append(np.searchsorted(curve.games, shared), len(curve.games) - 1) for curve in curves]
    xs = [(c.games if against == "games" else c.cpu_minutes)[pick] for c, pick in zip(curves, picks, strict=True)]
    values = np.array([curve.values[pick] for curve, pick in zip(curves, picks, strict=True)])
    estimates = map(Estimate.of_mean, (np.log(values.clip(0.01)) if in_ratios else values).T)
    band = np.array([(each.mean, each.low, each.high) for each in estimates]).T
    band[~np.isfinite(band)] = np.nan
    return np.vstack([np.mean(xs, axis=0), np.exp(band) if in_ratios else band])


def _save(figure: "Figure", path: Path) -> None:
    kind, content = path.suffix.removeprefix(".").lower(), io.BytesIO()
    if kind not in ("png", "svg", "pdf", "jpg", "jpeg"):
        raise InputError(f"{path}: a plot's name must end in .png, .svg, .pdf or .jpg")
    figure.savefig(content, format=kind, dpi=100)
    write_atomically(path, content.getvalue())
