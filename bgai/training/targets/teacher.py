"""Copying a net of another shape: the teacher plays, and its values of the plays that it considered are the targets."""

import numpy as np

from bgai.training.targets.lessons import Experience, LabelBatch, Lessons, step_count

_LABELS_A_BOARD = 2


def teacher_targets(seen: Experience) -> Lessons:
    rated, batch_size = seen.rated, seen.settings.td_batch
    assert rated is not None
    steps = step_count(_LABELS_A_BOARD * seen.team_boards, batch_size)
    batches = np.resize(seen.rng.permutation(len(rated.after)), (steps, seen.team.share(batch_size)))
    return Lessons([LabelBatch(rated.after[rows], rated.outcomes[rows]) for rows in batches])
