"""Telling a wrecked run from a weak one, and naming the setting that is likely to blame."""

from collections.abc import Iterator
from contextlib import contextmanager

from bgai.arena import NetAgent, rate
from bgai.arena.decisions import shipped_decisions
from bgai.errors import BgaiError
from bgai.net import BaseNet
from bgai.net.custom import NotFiniteError
from bgai.training.run.folder import Progress
from bgai.training.schedule import TrainingStage
from bgai.training.settings import Settings

_RATES = {"teach": "td_rate", "td": "td_rate", "exact": "exact_rate", "grown": "grown_rate"}
_OTHER_SUSPECTS = ("weight_decay", "luck_weight", "equity_weight")
_USUAL = {"cube_weight": 1, "rival_weight": 50}  # suspects too, but off by default
_WRECKED_PR = 60  # greedy has about 35, and an untrained net 100 to 200
_ENOUGH_GAMES = 2000  # for any sound run to be far better than that


class DivergedError(BgaiError):
    """The run has wrecked its net."""


def _likely_cause(settings: Settings, stage: TrainingStage) -> tuple[str, float]:
    """Of the settings in use up to `stage`, the one furthest above its usual value, and how many times that it is."""
    rates = list(_RATES.values())[: list(_RATES).index(stage) + 1]
    usual = {name: getattr(Settings, name) for name in (*rates, *_OTHER_SUSPECTS)}
    usual |= _USUAL if "exact_rate" in rates else {}
    ratios = {name: getattr(settings, name) / value for name, value in usual.items()}
    name = max(ratios, key=ratios.__getitem__)
    return (name, ratios[name]) if ratios[name] > 1 else (rates[-1], 1)


def _diverged(what: str, settings: Settings, stage: TrainingStage) -> DivergedError:
    name, _ = _likely_cause(settings, stage)
    return DivergedError(
        f"the run diverged: {what}. The likely cause is {name} = {getattr(settings, name):g} "
        f"(the default is {getattr(Settings, name):g}); start again with a lower one"
    )


def not_finite(settings: Settings, stage: TrainingStage, games: int) -> DivergedError:
    return _diverged(f"the loss is not finite after {games:,} games, so it stopped without saving", settings, stage)


@contextmanager
def blaming_high_rates(settings: Settings, stage: TrainingStage, games: int) -> Iterator[None]:
    """A user's module that overflows under a suspect setting has diverged. Otherwise its own message stands."""
    try:
        yield
    except NotFiniteError as error:
        if _likely_cause(settings, stage)[1] < 10:
            raise
        raise not_finite(settings, stage, games) from error


def check_result(settings: Settings, stage: TrainingStage, progress: Progress, net: BaseNet) -> None:
    """Raise if a finished run lost what it had learned, or learned nothing under a setting far above its default."""
    suspect = _likely_cause(settings, stage)[1] >= (10 if progress.games >= _ENOUGH_GAMES else 100)
    if not (suspect or progress.strength):
        return
    pr = progress.strength["pr"]["mean"] if progress.strength else rate(NetAgent(net), shipped_decisions()).pr
    if progress.best_pr is not None and pr > 4 * progress.best_pr + _WRECKED_PR / 2:
        raise _diverged(f"it ended at PR {pr:.0f} after reaching {progress.best_pr:.1f}", settings, stage)
    if suspect and pr > _WRECKED_PR:
        raise _diverged(f"it ended at PR {pr:.0f}, which is far worse than the greedy baseline", settings, stage)
