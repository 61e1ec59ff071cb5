import json
import pickle
import random

import numpy as np
import pytest
from record_examples import CLUB_TEXT, position, random_match, read

from bgai.arena.kinds import kinds_of
from bgai.game import Position, Rules, Situation
from bgai.records import Weaknesses, match_date, match_identity, topics_of, write_mat
from bgai.records.review.rates import Rate
from bgai.records.review.totals import grade

POSITIONS = {
    "opening": Position.start(),
    "race": position({9: 15}, {18: 15}),
    "attack": position({25: 1, 13: 7, 6: 7}, {19: 2, 20: 2, 22: 2, 12: 7, 1: 2}),
    "holding game": position({20: 2, 13: 5, 6: 8}, {12: 3, 17: 4, 19: 8}),
    "contact bearoff": position({6: 5, 5: 5, 3: 5}, {1: 2, 19: 13}),
}
IDS = {kind: Situation(each, length=7) for kind, each in POSITIONS.items()}
IDS = {kind: {"xgid": now.xgid, "gnubg_id": now.gnubg_id} for kind, now in IDS.items()}


def decisions(where, errors, kind="play", player=0):
    fixed = {"kind": kind, "player": player, "counted": True, "luck": 0.0, "move": 1}
    return [IDS[where] | fixed | {"error": error, "grade": grade(error)} for error in errors]


def report_of(*matches, worst=10):
    """Each match is a date and the decisions of its one game."""
    weaknesses = Weaknesses("Ann", worst)
    for date, made in matches:
        weaknesses.add([{"number": 1, "decisions": made}], 0, "Bob", date)
    return weaknesses.report()


def test_the_finer_kinds_hold_from_either_side_and_only_when_asked_for():
    for boards in ([each.board for each in POSITIONS.values()], [each.flipped().board for each in POSITIONS.values()]):
        assert kinds_of(np.stack(boards), finer=True).tolist() == list(POSITIONS)
        assert kinds_of(np.stack(boards)).tolist() == ["opening", "race", "opening", "middle game", "middle game"]


def test_cube_errors_are_counted_against_the_chances_to_make_them():
    errors = {"no_double": [0.1, 0, 0, 0], "double": [0.2, 0.2, 0], "take": [0.3], "pass": [0.4, 0, 0], "beaver": [0.5]}
    made = [each for kind, values in errors.items() for each in decisions("race", values, kind)]
    report = report_of((None, made + decisions("race", [0.9], "pass", player=1)), worst=2)
    assert [(row["topic"], row["decisions"], row["mistakes"], round(row["error"], 3)) for row in report["cube"]] == [
        ("missed double", 2, 1, 0.1),
        ("wrong double", 5, 2, 0.4),
        ("wrong take", 4, 2, 0.8),
        ("wrong pass", 1, 1, 0.4),
    ]
    assert [(each["error"], each["topics"][1]) for each in report["worst"]] == [
        (0.5, "wrong take"),
        (0.4, "wrong pass"),
    ]
    assert topics_of(made[:2]) == [["race", "missed double"], ["race"]]
    assert json.loads(json.dumps(report, allow_nan=False)) == report


def test_the_advice_passes_over_a_rare_kind_and_a_common_one_that_is_played_well():
    made = decisions("opening", [0.04] * 30 + [0] * 970) + decisions("holding game", [0.1] * 10 + [0] * 50)
    report = report_of((None, made + decisions("attack", [0.5] * 4)))
    assert [(row["topic"], row["enough"]) for row in report["kinds"]] == [
        ("attack", False),
        ("opening", True),
        ("holding game", True),
    ]
    assert report["study_first"] == "holding game" and report["advice"][-1].startswith("Study first: holding games")
    assert report["pr"]["mean"] == pytest.approx(report["totals"]["pr"]) == pytest.approx(500 * 4.2 / 1064)
    assert report_of()["study_first"] is None


@pytest.mark.parametrize(
    ("later", "verdict"), [(1, "a real improvement"), (9, "within chance"), (30, "a real decline")]
)
def test_the_trend_goes_by_date_whatever_the_order_of_the_files(later, verdict):
    def match(month, day):
        mistakes = later if month > 2 else 10
        return f"2024-0{month}-0{day}", decisions("race", [0.05] * mistakes + [0] * (50 - mistakes))

    trend = report_of(*(match(month, day) for month in (3, 1, 4, 2) for day in range(1, 5)), (None, []))["trend"]
    assert [(period["label"], period["matches"]) for period in trend["periods"]] == [
        (f"2024-0{n}", 4) for n in range(1, 5)
    ]
    assert (trend["change"]["mean"], trend["undated"]) == (pytest.approx((later - 10) / 2), 1)
    assert verdict in trend["text"]


def test_the_interval_covers_the_true_pr_when_errors_come_in_runs():
    rng, covered = random.Random(1), 0
    for _ in range(200):
        rate = Rate()
        for _ in range(25):
            form = rng.choice([0.4, 1.6])
            errors = (form * rng.expovariate(20) if rng.random() < 0.25 else 0 for _ in range(20))
            rate.add_game([{"error": error, "counted": True} for error in errors], length=7)
        covered += rate.pr["low"] < 500 * 0.25 / 20 < rate.pr["high"]
    assert 180 <= covered < 200


def test_ten_times_the_matches_take_no_more_room():
    weaknesses, sizes = Weaknesses("Ann"), []
    for _ in range(100):
        weaknesses.add([{"number": 1, "decisions": decisions("race", [0.1, 0.2, 0])}], 0)
        sizes.append(len(pickle.dumps(weaknesses)))
    assert sizes[-1] < 1.05 * sizes[9]


def test_a_long_match_is_known_by_its_plays_and_a_short_one_by_its_names_too():
    match = random_match(Rules(7), seed=0, actions=100)
    respelled = read(write_mat(match).replace("Ann", "A. N. Other")).match
    assert match_identity(match) == match_identity(respelled) != match_identity(random_match(Rules(7), 1, 100))
    club, shouted, other = (read(text).match for text in (CLUB_TEXT, CLUB_TEXT.upper(), CLUB_TEXT.replace("Bob", "Cy")))
    assert match_identity(club) == match_identity(shouted) != match_identity(other)


@pytest.mark.parametrize(
    ("text", "date"),
    [
        *((text, "2024-06-30") for text in ("2024.06.30", "2024-6-30 18:00", "30/06/2024", "6/30/2024")),
        *((text, None) for text in ("01/02/2024", "2024.??.??", "2024.13.01", "1899.12.30")),
    ],
)
def test_dates(text, date):
    assert match_date({"EventDate": text}) == date
