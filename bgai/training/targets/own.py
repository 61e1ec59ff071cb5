"""Targets from a function of the user's. Each round's labels are learned once, in a random order."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from bgai.errors import InputError
from bgai.net.architecture import OUTPUTS
from bgai.rules import checked_boards
from bgai.training.targets.lessons import Experience, LabelBatch, Lessons, step_count


def own_targets(function: Callable[[Any, Any], tuple[Any, Any]], seen: Experience) -> Lessons:
    labels = _checked(function(seen.played, seen.net))
    count = len(labels.boards)
    team_count = seen.team.total(torch.tensor([count], dtype=torch.float64)).item()
    if not team_count:
        return Lessons([])
    batches = np.array_split(seen.rng.permutation(count), step_count(team_count, seen.settings.td_batch))
    return Lessons([LabelBatch(labels.boards[rows], labels.targets[rows]) for rows in batches], labels=count)


def _checked(given: Any) -> LabelBatch:
    wanted = f"targets must return int8 boards of shape (N, 32) and their outcomes, of shape (N, {OUTPUTS})"
    try:
        boards, outcomes = given
        boards = checked_boards(boards)
        outcomes = np.asarray(outcomes, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"{wanted}: {error}") from error
    if outcomes.shape != (len(boards), OUTPUTS):
        raise InputError(f"{wanted}, not {outcomes.shape} for {len(boards)} boards")
    if not np.isfinite(outcomes).all():
        raise InputError(f"{wanted}, all finite, not {outcomes[~np.isfinite(outcomes)][0]}")
    return LabelBatch(boards, outcomes)
