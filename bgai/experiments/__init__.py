"""Asking which setting or which net is better: `sweep`, `compare` and `rank`."""

from bgai.experiments.comparison import Comparison, compare
from bgai.experiments.ranking import Ranking, rank
from bgai.experiments.sweeps import Sweep, sweep

__all__ = ["Comparison", "Ranking", "Sweep", "compare", "rank", "sweep"]
