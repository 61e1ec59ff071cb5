import json
from dataclasses import replace

import pytest
from record_examples import CLUB_TEXT, FIXTURES, RULES, continued, position, random_match, read

from bgai import Bot
from bgai.errors import InputError
from bgai.game import Match, Position, Rules, Situation
from bgai.records import add_totals, html_report, join_reviews, judge, review_game, review_match
from bgai.records.review.totals import grade, rating_of

CLUB = read(CLUB_TEXT).match


@pytest.fixture(scope="module")
def bot():
    return Bot.load()


@pytest.fixture(scope="module")
def review(bot):
    return review_match(bot, CLUB, plies=1)


def last_roll(mine, **fields):
    """The opponent is off next turn, so the chance to win is that of bearing off in one roll."""
    return Situation(position(mine, {24: 1}), **fields)


@pytest.mark.parametrize(
    ("error", "name"), [(0.0299, None), (0.03, "doubtful"), (0.0599, "doubtful"), (0.06, "bad"), (0.12, "very bad")]
)
def test_grades(error, name):
    assert grade(error) == name


def test_a_play_costs_what_the_full_search_says(bot):
    now = Situation(Position.start(), (3, 1))
    good, bad = (now.position.parse_play(text, (3, 1)) for text in ("8/5 6/5", "6/2"))
    assert {"error": 0, "grade": None, "counted": True}.items() <= judge(bot, now, good, 1).items()
    decision = judge(bot, now, bad, 1)
    loss = next(each.loss for each in bot.rank_plays(now, 1, include=[bad]) if each.play == bad)
    assert (decision["made"], decision["best"], decision["grade"]) == ("6/2", "8/5 6/5", "very bad")
    assert decision["error"] == pytest.approx(loss, abs=1e-4)
    assert Situation.from_id(decision["xgid"]).dice == (3, 1)


@pytest.mark.parametrize(
    ("made", "player", "error", "best"),
    [
        ("double", 1, 0, "Double"),
        ("no_double", 1, 2 / 36, "Double"),
        ("take", 0, 0, "Take"),
        ("pass", 0, 32 / 36, "Take"),
    ],
)
def test_cube_errors_in_an_exact_position(bot, made, player, error, best):
    now = last_roll({5: 1, 2: 1}, doubled=made in ("take", "pass"))  # 19 rolls of 36 win
    decision = judge(bot, now, made)
    assert (decision["kind"], decision["player"], decision["best"], decision["counted"]) == (made, player, best, True)
    assert decision["error"] == pytest.approx(error, abs=1e-3)


def test_what_does_not_count_toward_pr(bot):
    forced, decided = last_roll({6: 1}, dice=(6, 5)), last_roll({6: 2, 5: 2, 4: 2}, dice=(2, 1))
    for now in (forced, decided):
        assert not judge(bot, now, now.position.plays(now.dice)[-1])["counted"]
    assert not judge(bot, last_roll({6: 2}), "no_double")["counted"]
    assert judge(bot, last_roll({6: 2}), "double")["counted"]


def test_an_unknown_decision_is_refused(bot):
    with pytest.raises(InputError, match="no_double"):
        judge(bot, last_roll({6: 2}), "drop")


def test_decisions_know_their_place(review):
    first = [(each["step"], each["move"], each["kind"], each["player"]) for each in review["games"][0]["decisions"]]
    plays = [(1, 1, "play", 0), (2, 1, "no_double", 1), (3, 1, "play", 1), (4, 2, "no_double", 0), (5, 2, "play", 0)]
    assert first == [*plays, (6, 2, "no_double", 1), (7, 2, "play", 1), (8, 3, "double", 0), (9, 3, "pass", 1)]
    assert [each["move"] for each in review["games"][1]["decisions"] if each["kind"] == "play"] == [1, 2, 2, 3, 4]


def test_pr_is_500_times_the_error_a_counted_decision(review):
    own = [each for game in review["games"] for each in game["decisions"] if each["player"] == 0]
    totals = review["players"][0]
    assert totals["pr"] == pytest.approx(
        500 * sum(each["error"] for each in own) / sum(each["counted"] for each in own)
    )
    assert totals["luck"] == pytest.approx(sum(each["luck"] or 0 for each in own))
    assert totals["very_bad"] == sum(each["error"] >= 0.12 for each in own) > 0
    assert add_totals([totals, totals])["pr"] == pytest.approx(totals["pr"])
    assert add_totals([])["pr"] is None


def test_chances_are_those_of_player_0(bot, review):
    first, second, third = review["games"]
    assert first["chance"] == pytest.approx(0.5, abs=0.001)
    assert first["decisions"][0]["luck"] > 0.1  # winning the opening throw with 31
    assert first["decisions"][-1]["chance"] == pytest.approx(second["chance"], abs=1e-4)  # a pass settles the score
    assert third["chance"] < 0.5 < second["chance"]
    money = Match.from_situation(last_roll({5: 1, 2: 1}))
    money.double()
    money.drop()
    game = review_game(bot, money, 0)
    assert [game["chance"], *(each["chance"] for each in game["decisions"])] == pytest.approx(
        [17 / 36, 17 / 36, 0], abs=1e-3
    )


def test_games_reviewed_one_by_one_make_the_same_review(bot, review):
    assert join_reviews(bot, CLUB, 1, [review_game(bot, CLUB, index, 1) for index in range(3)]) == review


def test_progress_reaches_the_end(bot):
    calls = []
    review = review_match(bot, random_match(Rules(), 1, 100), 0, lambda *call: calls.append(call))
    total = sum(len(game["decisions"]) for game in review["games"])
    assert len(calls) > 1 and calls == sorted(calls) and calls[-1] == (total, total)


@pytest.mark.parametrize("rules", [*RULES, replace(RULES[-1], max_cube=4)], ids=lambda rules: str(rules.length))
def test_any_match_can_be_reviewed_and_reported(bot, rules):
    match = random_match(rules, seed=0, actions=200)
    review = review_match(bot, match, plies=0)
    assert json.loads(json.dumps(review, allow_nan=False)) == review
    decisions = [each for game in review["games"] for each in game["decisions"]]
    for each in decisions:
        losses = [option["loss"] for option in each["options"]]
        assert 0 <= each["chance"] <= 1 and losses[0] == 0 and each["error"] in losses
    assert html_report([review]).count('<svg class="board"') == sum(each["grade"] is not None for each in decisions) > 0


def test_a_match_from_a_position_and_an_empty_one(bot):
    match = continued("XGID=aa---BD-B---eE---c-e----AA:1:1:-1:52:1:3:0:7:10", seed=1, actions=5)
    assert review_match(bot, match, 0)["games"][0]["decisions"][0]["move"] == 1
    assert "Player 1 0 – 0 Player 2" in html_report([review_match(bot, Match(), 0)])


def test_the_example_in_the_manual(tmp_path, monkeypatch):
    page = (FIXTURES.parents[1] / "docs" / "analysis.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "match.mat").write_text(CLUB_TEXT, encoding="utf-8")
    exec(page.split("```python")[1].split("```")[0], {})
    assert "Zoë Lee 5 – 2 Bob" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert read((tmp_path / "clean.mat").read_text(encoding="utf-8")).match.score == (5, 2)


def test_pr_follows_extreme_gammon_in_one_point_matches_and_above_30(bot):
    short, long = (review_match(bot, random_match(Rules(length), 0, 20), 0)["players"][0] for length in (1, 7))
    assert short["pr"] == pytest.approx(750 * short["error"] / short["decisions"])
    assert long["pr"] == pytest.approx(500 * long["error"] / long["decisions"])
    both = add_totals([short, long])
    assert both["pr"] == pytest.approx((750 * short["error"] + 500 * long["error"]) / both["decisions"])
    assert list(map(rating_of, (22.4, 29.9, 30))) == ["Casual player", "Beginner", "Distracted"]


def test_a_double_that_is_beavered_costs_what_the_beaver_wins(bot):
    with_beavers, without = (judge(bot, Situation(Position.start(), beavers=on), "double", 0) for on in (True, False))
    cube = with_beavers["cube"]
    assert with_beavers["error"] == pytest.approx(cube["no_double"] - 2 * cube["double_take"], abs=1e-4)
    assert with_beavers["error"] > without["error"] + 0.1 and cube["verdict"] == "No double, beaver"


def test_the_judge_is_credited_with_the_games_of_its_parents(bot, monkeypatch):
    monkeypatch.setattr(bot, "info", {"games": 1000, "parent": {"games": 234}})
    assert "1,234 games" in review_match(bot, Match())["net"]
