import numpy as np
import pytest
from engine_examples import by_race_and_blots, game_boards, home, mean_rolls, shipped_bot

from bgai import Bot, Position, Situation
from bgai.engine import effort
from bgai.engine.cube.stakes import Prices
from bgai.engine.search import ranking
from bgai.engine.search.decided import certain_loss, work_left
from bgai.engine.search.lookahead import Search
from bgai.net import random_net
from bgai.net.evaluator import as_evaluator
from bgai.net.outcomes import equity
from bgai.rules import ROLLS, flip, has_contact, legal_plays, pip_counts, results

SEARCH = Search(as_evaluator(by_race_and_blots))
UNFILTERED = effort.MoveFilter((effort.Keep(10_000, 9, 9),) * 3, True, True)


def ranked(boards, rolls, plies, move_filter):
    batches = ranking.rank(SEARCH, boards, rolls, Prices.cubeless(len(boards)), plies, move_filter)
    return {
        decision: (batch.after[first:end], batch.equities[first:end], batch.plies[first:end])
        for batch in batches
        for decision, first, end in zip(batch.decisions, batch.offsets, batch.offsets[1:], strict=False)
    }


@pytest.mark.parametrize("plies", [0, 1])
def test_unfiltered_every_play_is_valued_by_the_search(plies, monkeypatch):
    monkeypatch.setattr(ranking, "BATCH", 4)
    boards, rolls = game_boards(12)
    for index, (after, equities, depths) in ranked(boards, rolls, plies, UNFILTERED).items():
        assert sorted(after.tolist()) == sorted(legal_plays(boards[[index]], rolls[[index]])[0].tolist())
        assert equities == pytest.approx(-equity(SEARCH.outcomes(after, plies)), abs=1e-5)
        assert equities[0] == pytest.approx(equities.max()) or not has_contact(boards[[index]])[0]
        assert set(depths) == {plies}


def test_the_fast_filter_searches_deeper_only_between_close_plays():
    boards, rolls = game_boards(60)
    reached = [depths for _, _, depths in ranked(boards, rolls, 2, effort.FAST).values()]
    assert {depths[0] for depths in reached} == {0, 1, 2}
    for depths in reached:
        assert (np.diff(depths) <= 0).all()
        assert depths[0] == 0 or 2 <= (depths == depths[0]).sum() <= effort.FAST.keeps[depths[0] - 1].plays


def test_a_thorough_ranking_reaches_full_depth_and_lists_nothing_above_the_best():
    boards, rolls = game_boards(10)
    contact = has_contact(boards)
    for _, equities, depths in ranked(boards[contact], rolls[contact], 2, effort.THOROUGH).values():
        assert depths[0] == 2
        assert equities.max() <= equities[0] + 1e-6


@pytest.mark.parametrize("thorough", [True, False])
def test_an_included_blunder_is_judged_as_deeply_as_the_best_play(thorough):
    bot, now = shipped_bot(), Situation(Position.start(), (6, 6))
    blunder = bot.rank_plays(now, 0)[-1].play
    assert next(each for each in bot.rank_plays(now, 2, thorough=thorough) if each.play == blunder).plies < 2
    plays = bot.rank_plays(now, 2, [blunder], thorough)
    judged = next(each for each in plays if each.play == blunder)
    assert (judged.plies, plays[0].plies) == (2, 2)
    assert judged.loss == plays[0].equity - judged.equity > 0.1


def played(position, dice, plies, **stakes):
    return str(shipped_bot().choose_plays([Situation(position, dice, **stakes)], plies)[0])


STAKES = [{}, {"jacoby": True}, {"length": 1}, {"cube": 2, "cube_owner": 0}, {"length": 5, "score": (4, 4)}]


@pytest.mark.parametrize("plies", [0, 2])
@pytest.mark.parametrize("stakes", STAKES)
class TestDecidedGames:
    def test_the_winner_takes_two_off(self, plies, stakes):
        assert played(home({6: 1, 3: 1, 2: 1, 1: 1}, {6: 7, 5: 7}), (2, 1), plies, **stakes) == "2/off 1/off"

    def test_the_loser_goes_on_bearing_off(self, plies, stakes):
        assert played(home({6: 4, 5: 4, 3: 3, 2: 3}, {1: 2}), (3, 2), plies, **stakes) == "3/off 2/off"

    def test_a_last_roll_saves_the_gammon_even_where_it_does_not_count(self, plies, stakes):
        assert played(home({8: 1, 6: 7, 5: 4, 4: 3}, {1: 2}), (4, 2), plies, **stakes) == "8/6 4/off"

    def test_a_lost_race_is_brought_home_without_waste(self, plies, stakes):
        assert (
            played(home({12: 1, 11: 1, 9: 2, 6: 4, 5: 3, 2: 3}, {2: 2, 1: 2}), (6, 5), plies, **stakes) == "12/6 11/6"
        )

    def test_a_nets_noise_does_not_make_a_won_race_dawdle(self, plies, stakes):
        def all_but_certain(boards):
            doubt = 0.002 + 0.002 * np.sin(boards @ np.arange(32.0))
            ahead = np.diff(pip_counts(boards))[:, 0] > 0
            return np.float32(np.outer(np.where(ahead, 1 - doubt, doubt), [1, 0, 0, 0, 0]))

        now = Situation(home({9: 1, 7: 1, 4: 2, 2: 1}, {15: 6, 12: 8}), (3, 1), **stakes)
        question = now.position.board[None], np.int8([now.dice]), shipped_bot().prices([now])
        after = ranking.best_plays(Search(as_evaluator(all_but_certain)), *question, plies)
        assert str(now.position.play_to(after[0], now.dice)) == "9/6 7/6"

    def test_the_last_checkers_come_off(self, plies, stakes):
        assert played(home({4: 1, 1: 1}, {6: 14}), (4, 1), plies, **stakes) == "4/off 1/off"


def test_plays_that_leave_the_same_work_tie_exactly_so_that_equity_decides():
    position = Position.from_id("FwAAwLw3JBAAAA")
    after = np.array([position.parse_play(text, (4, 2)).after.board for text in ("18/16 10/6", "12/6")])
    assert np.ptp(work_left(after)) == 0


def test_a_lost_bearoff_is_played_almost_as_fast_as_possible():
    rng = np.random.default_rng(0)
    homes = [dict(enumerate(rng.multinomial(12, [1 / 6] * 6).tolist(), 1)) for _ in range(100)]
    boards, rolls = np.array([home(mine, {1: 1}).board for mine in homes]), ROLLS[rng.integers(21, size=100)]
    after, offsets = legal_plays(boards, rolls)
    fastest = np.minimum.reduceat(mean_rolls(after)[:, 1], offsets[:-1])
    assert (mean_rolls(shipped_bot().best_boards(boards, rolls))[:, 1] - fastest).mean() < 0.02


def least_loss(board, memory):
    """With the luckiest dice and plays for the side on roll, and the worst dice for an opponent who plays well."""
    if (key := board.tobytes()) not in memory:
        mine = legal_plays(np.tile(board, (21, 1)), ROLLS)[0]
        memory[key] = (
            0 if (results(mine) < 0).any() else min(_after_reply(each, memory) for each in mine[_fastest(mine)])
        )
    return memory[key]


def _fastest(after):
    """Trying the few plays that have gone furthest keeps the tree small."""
    own = np.maximum(flip(after), 0)[:, :26]
    return np.argsort(own @ ((np.arange(26) + 5) // 6), kind="stable")[:2]


def _after_reply(board, memory):
    replies = legal_plays(board[None], np.int8([[2, 1]]))[0]
    return max(-int(end) or least_loss(each, memory) for each, end in zip(replies, results(replies), strict=True))


def test_a_certain_loss_cannot_be_escaped_by_any_dice():
    rng, claimed = np.random.default_rng(3), set()
    for _ in range(150):
        mine = {6: int(rng.integers(3, 13)), int(rng.choice([3, 9, 14, 19])): int(rng.integers(1, 4))}
        if rng.random() < 0.6:
            mine[5] = 15 - sum(mine.values())
        theirs = dict(enumerate(rng.multinomial(rng.integers(1, 5), [0.6, 0.3, 0.1]).tolist(), 1))
        board = home(mine, theirs).board.copy()
        least, most = certain_loss(board)
        claimed.add(least)
        if least:
            assert least <= least_loss(board, {}) <= most
    assert claimed == {0, 1, 2}


def test_a_backgammon_is_certain_only_when_the_stragglers_cannot_leave():
    assert certain_loss(home({22: 5, 6: 10}, {1: 1}).board) == (3, 3)
    assert certain_loss(home({22: 4, 6: 11}, {1: 1}).board) == (2, 3)
    assert certain_loss(home({25: 1, 6: 14}, {1: 1}).board)[0] == 0  # he might yet hit


def test_certain_results_are_exact_for_either_side_whatever_the_net_says():
    bot, gammoned = Bot(random_net(0)), home({13: 5, 6: 10}, {1: 2})
    assert bot.evaluate([gammoned, gammoned.flipped()]).tolist() == [[0, 0, 0, 1, 0], [1, 1, 0, 0, 0]]
    doubtful = home({7: 1, 6: 14}, {1: 2})
    assert 0 < bot.evaluate([doubtful])[0, 3] < 1 == bot.evaluate([doubtful.flipped()])[0, 1]
