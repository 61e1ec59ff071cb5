"""Positions on which other programs have gone wrong, and the reference decisions."""

import gzip
import json

import pytest
from game_examples import read_cases

from bgai.game import AmbiguousPlayError, IllegalPlayError, Position

CASES = read_cases("rule-cases.jsonl")
TYPED = [(case, text, meant) for case in CASES for text, meant in case.get("typed", {}).items()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_plays_and_their_notation(case):
    position = Position.from_id(case["id"])
    plays = position.plays(case["dice"])
    assert position.id == case["id"]
    assert len(plays) == len(case["plays"])
    assert {play.after.id: str(play) for play in plays} == case["plays"]
    assert plays == position.plays(case["dice"][::-1])
    for after, text in case["plays"].items():
        assert position.parse_play(text, case["dice"]).after.id == after


@pytest.mark.parametrize(("case", "text", "meant"), TYPED, ids=[f"{case['kind']}:{text}" for case, text, _ in TYPED])
def test_typed_plays(case, text, meant):
    position = Position.from_id(case["id"])
    if meant is None:
        with pytest.raises((IllegalPlayError, AmbiguousPlayError)):
            position.parse_play(text, case["dice"])
    else:
        assert str(position.parse_play(text, case["dice"])) == meant


def test_reference_plays_are_listed_and_read_back(reference_data):
    with gzip.open(reference_data / "plays.jsonl.gz", "rt") as lines:
        for number, row in enumerate(map(json.loads, lines)):
            position = Position.from_id(row["id"])
            plays = position.plays(row["dice"])
            assert sorted(play.after.id for play in plays) == sorted(row["loss"]), row["id"]
            play = plays[number % len(plays)]
            assert position.parse_play(str(play), row["dice"]) == play, row["id"]
    assert number > 0
