"""The integer kernels in a whole round, with the cube and rivals, as the shipped net was trained."""

import numpy as np
from safetensors.numpy import load_file

from bgai.net import list_checkpoints
from bgai.training import train

RUN = {"games": 1, "workers": 1, "width": 64, "hidden": 16, "blocks": 2, "games_at_once": 64, "plies_per_round": 8}
RUN |= {"exact_share": 1, "exact_batch": 256, "cube_weight": 0.7, "rival_weight": 5, "actor": "int16", "eval_share": 0}
RUN |= {"optimiser": "adam"}  # SOAP's bases would magnify the rounding


def test_a_round_in_whole_numbers_moves_the_weights_as_one_in_float32_does(tmp_path):
    """All play the same games and make the same labels, since the budget ends with the first round."""
    starts, moves = tmp_path / "starts.txt", {}
    starts.write_text("4HPwATDgc/ABMA\n" * 9 + "XGID=-A----------------------a-:0:0:1:00:0:0:0:0:10\n")
    for precision in ("int16", "int8", "float32"):
        train("strong", tmp_path / precision, starts=starts, precision=precision, quiet=True, **RUN)
        first, *_, last = map(load_file, list_checkpoints(tmp_path / precision))
        moves[precision] = {name: (last[name] - first[name]).ravel() for name in first}
    for name, slow in moves["float32"].items():
        assert np.linalg.norm(moves["int16"][name] - slow) < 0.15 * np.linalg.norm(slow), name
        assert np.linalg.norm(moves["int8"][name] - slow) < 0.3 * np.linalg.norm(slow), name
