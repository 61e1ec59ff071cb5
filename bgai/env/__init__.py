"""Backgammon for any learner: batched environments, adapters for PettingZoo and Gymnasium, and policies as agents."""

from contextlib import suppress
from typing import Any

from bgai.env.actions import ACTIONS, DOUBLE, DROP, PASS, ROLL, TAKE, describe
from bgai.env.batched import Env, PlayEnv
from bgai.env.offline import read_games
from bgai.env.policy import as_agent
from bgai.game.state import Act

__all__ = [
    "ACTIONS", "DOUBLE", "DROP", "PASS", "ROLL", "TAKE", "Act", "Env", "PlayEnv", "as_agent", "describe",
    "pettingzoo_env", "read_games",
]  # fmt: skip


def pettingzoo_env(**options: Any) -> Any:
    """A PettingZoo environment for two players. The options are `cube`, `length`, `start` and `render_mode`."""
    from bgai.env.for_pettingzoo import wrapped

    return wrapped(**options)


with suppress(ImportError):
    import gymnasium

    # Unwrapped, so that `action_masks` can be called on what `make` returns.
    gymnasium.register(
        "bgai/Backgammon-v0",
        "bgai.env.for_gymnasium:GymnasiumEnv",
        vector_entry_point="bgai.env.for_gymnasium:GymnasiumVectorEnv",
        order_enforce=False,
        disable_env_checker=True,
    )
