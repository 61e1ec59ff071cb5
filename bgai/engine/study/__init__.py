"""What a student asks beyond the best play: other scores, the rolls to come, and the cube's reference points."""

from bgai.engine.study.rolls import roll_map
from bgai.engine.study.scores import by_score
from bgai.engine.study.window import cube_points

__all__ = ["by_score", "cube_points", "roll_map"]
