"""Telling a wrecked run from a weak one, and naming the setting that is likely to blame."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bgai.arena import NetAgent, rate
from bgai.arena.decisions import shipped_decisions
from bgai.errors import BgaiError
from bgai.net import BaseNet
from bgai.net.custom import NotFiniteError
from bgai.training.run.folder import RunProgress
from bgai.training.settings import FOR_SGD, Settings
from bgai.training.stages import Stage

_USUAL = {"cube_weight": 1, "rival_weight": 50}  # where the default is to be off
_WRECKED_PR = 60  # greedy has about 35, and an untrained net 100 to 200
_ENOUGH_GAMES = 2000  # for any sound run to be far better than that


class DivergedError(BgaiError):
    """The run has wrecked its net."""


def _default(settings: Settings, name: str) -> float:
    return (settings.optimiser == "sgd" and FOR_SGD.get(name)) or getattr(Settings, name)


def _likely_cause(settings: Settings, stages: Sequence[Stage]) -> tuple[str, float]:
    """Of the settings in use so far, the one furthest above its usual value, and how many times that it is."""
    suspects = ["weight_decay", *(name for stage in stages for name in stage.tuned_by)]
    ratios = {name: getattr(settings, name) / _USUAL.get(name, _default(settings, name)) for name in suspects}
    name = max(ratios, key=ratios.__getitem__)
    return (name, ratios[name]) if ratios[name] > 1 else (stages[-1].tuned_by[0], 1)


def _diverged(what: str, settings: Settings, stages: Sequence[Stage]) -> DivergedError:
    if settings.optimiser == "custom":
        return DivergedError(f"the run diverged: {what}. The likely cause is your optimiser's learning rate")
    name, _ = _likely_cause(settings, stages)
    return DivergedError(
        f"the run diverged: {what}. The likely cause is {name} = {getattr(settings, name):g} "
        f"(the default is {_default(settings, name):g}); start again with a lower one"
    )


def not_finite(settings: Settings, stages: Sequence[Stage], games: int) -> DivergedError:
    return _diverged(f"the loss is not finite after {games:,} games, so it stopped without saving", settings, stages)


@contextmanager
def blaming_high_rates(settings: Settings, stages: Sequence[Stage], games: int) -> Iterator[None]:
    """A user's module that overflows under a suspect setting has diverged. Otherwise its own message stands."""
    try:
        yield
    except NotFiniteError as error:
        if _likely_cause(settings, stages)[1] < 10:
            raise
        raise not_finite(settings, stages, games) from error


def check_result(settings: Settings, stages: Sequence[Stage], progress: RunProgress, net: BaseNet) -> None:
    """Raise if a finished run lost what it had learned, or learned nothing under a setting far above its default."""
    suspect = _likely_cause(settings, stages)[1] >= (10 if progress.games >= _ENOUGH_GAMES else 100)
    if not (suspect or progress.strength):
        return
    pr = progress.strength["pr"]["mean"] if progress.strength else rate(NetAgent(net), shipped_decisions()).pr
    if progress.best_pr is not None and pr > 4 * progress.best_pr + _WRECKED_PR / 2:
        raise _diverged(f"it ended at PR {pr:.0f} after reaching {progress.best_pr:.1f}", settings, stages)
    if suspect and pr > _WRECKED_PR:
        raise _diverged(f"it ended at PR {pr:.0f}, which is far worse than the greedy baseline", settings, stages)
