import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from arena_helpers import board

from bgai.arena import GreedyAgent, NetAgent, RandomAgent, decisions, judge_decisions, rate, read_decisions
from bgai.arena.kinds import kinds_of
from bgai.errors import InputError
from bgai.game import Position
from bgai.net import random_net
from bgai.rules import ROLLS, START, flip

SAMPLE = Path(__file__).parents[1] / "fixtures" / "decisions.jsonl"
TEXT = SAMPLE.read_text()
ROW = json.loads(TEXT.splitlines()[0])
OPENING = {24: 2, 13: 5, 8: 3, 6: 5}


def test_pr_is_500_times_the_mean_loss():
    # In the sample's two bearoffs, the greedy play is marked as losing 0 and 0.02. Its third play is forced.
    rating = rate(GreedyAgent(), read_decisions(SAMPLE))
    assert (rating.pr, rating.error, rating.decisions) == pytest.approx((5, 5, 2))
    assert list(rating.by_kind) == ["bearoff"]


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(TEXT.encode()),
        TEXT.encode("utf-16"),
        ("# scored\n" + TEXT.replace("[2, 1]", "[2.0, 1.0]")).encode(),
        json.dumps([json.loads(line) for line in TEXT.splitlines()], indent=2).encode(),
        TEXT.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        TEXT.replace("[2, 1]", '"1-2"').encode(),
    ],
    ids=range(6),
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    assert rate(GreedyAgent(), read_decisions(tmp_path / "file")).pr == pytest.approx(5)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{", "one JSON object"),
        ("[" * 100_000, "one JSON object"),
        (ROW | {"id": "nonsense"}, "ID"),
        (ROW | {"dice": [7, 1]}, "not a roll"),
        (ROW | {"loss": dict.fromkeys(ROW["loss"], float("nan"))}, "a number from 0"),
        (ROW | {"loss": dict.fromkeys(ROW["loss"], -0.5)}, "a number from 0"),
        (ROW | {"loss": {}}, "legal plays, but losses for 0"),
        (ROW | {"loss": {key.lower(): 0 for key in ROW["loss"]}}, "no loss is given"),
    ],
    ids=range(8),
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, line, cause):
    (tmp_path / "file").write_text(TEXT + (line if isinstance(line, str) else json.dumps(line)))
    with pytest.raises(InputError, match=f"line 4: .*{cause}"):
        rate(GreedyAgent(), read_decisions(tmp_path / "file"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "no decisions"), (gzip.compress(TEXT.encode())[:40], "damaged"), (gzip.compress(b" " * 2000), "more than")],
    ids=range(3),
)
def test_a_bad_file_is_refused(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(decisions, "MAX_FILE_BYTES", 1000)
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_decisions(tmp_path / "file")


def test_a_net_makes_no_errors_in_its_own_judgement():
    net = random_net()
    judged = judge_decisions(net, np.tile(START, (21, 1)), ROLLS)
    assert rate(NetAgent(lambda boards: net(boards)), judged).pr == pytest.approx(0, abs=1e-3)
    assert rate(RandomAgent(), judged).pr > 0.1


@pytest.mark.parametrize(
    ("kind", "mine", "theirs"),
    [
        ("opening", OPENING, OPENING),
        ("middle game", {20: 2, 13: 2, 8: 3, 6: 4, 4: 2, 3: 2}, {13: 2, 8: 3, 6: 4, 4: 3, 3: 3}),
        ("priming", {13: 5, 8: 2, 7: 2, 6: 4, 5: 2}, OPENING),
        ("middle game", {13: 5, 8: 2, 7: 2, 6: 4, 5: 2}, {15: 2, 13: 5, 8: 3, 6: 5}),  # nothing behind the prime
        ("back game", {24: 2, 22: 2, 13: 4, 8: 3, 6: 4}, {8: 3, 7: 2, 6: 4, 5: 3, 4: 3}),
        ("race", {8: 3, 6: 12}, {9: 3, 6: 12}),
        ("bearoff", {6: 12}, {5: 12}),
    ],
)
def test_kinds_of_position_from_either_side(kind, mine, theirs):
    boards = Position.from_board(board(mine, theirs)).board[None]
    assert [*kinds_of(boards), *kinds_of(flip(boards))] == [kind, kind]
