import threading
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from engine_examples import by_race_and_blots, game_boards, home, shipped_bot

from bgai import Bot, Effort, Position, Situation
from bgai.arena import BotAgent
from bgai.engine.bot import adviser, deepening
from bgai.engine.cube.stakes import Prices
from bgai.engine.rollout import stopping
from bgai.engine.search import lookahead
from bgai.net.evaluator import as_evaluator
from bgai.rules import has_contact

BOT = shipped_bot()
OPENING = Situation(Position.start(), (4, 3))
LAST_SHOT = Situation(home({6: 2, 5: 1, 2: 2}, {24: 1, 3: 2, 2: 2}), (2, 1))
SHORT = Effort(1, games=144, turns=2)


def use_threads(monkeypatch, threads):
    for module in (adviser, deepening):
        monkeypatch.setattr(module, "thread_count", lambda: threads)


def test_four_plies_reach_the_exact_end_of_a_short_race():
    """No game lasts more than four turns, and the evaluator knows only who has won."""
    position = home({6: 1}, {6: 1})
    bare = lookahead.Search(as_evaluator(by_race_and_blots))
    wins = [bare.outcomes(position.board[None], plies)[0, 0] for plies in (2, 4)]
    assert wins[0] != pytest.approx(13 / 16, abs=1e-3)
    assert wins[1] == pytest.approx(13 / 16, abs=1e-6)
    assert BOT.rank_plays(Situation(home({6: 2, 3: 1}, {5: 2}), (2, 1)), 4)[0].depth == "4-ply"


def test_threads_share_a_search_and_change_no_answer(monkeypatch):
    def noting(boards):
        threads.add(threading.get_ident())
        return by_race_and_blots(boards)

    answers = []
    for wanted in (1, 3):
        threads = set()
        use_threads(monkeypatch, wanted)
        answers.append([Bot(noting).rank_plays(LAST_SHOT, effort) for effort in (3, SHORT)])
        assert (len(threads) > 1) == (wanted > 1)
    assert answers[0] == answers[1]


def test_a_rollout_cut_at_two_turns_is_a_search_of_two_plies():
    """36 games have every first roll once, and luck averages over the second."""
    cubeless = OPENING.replace(max_cube=1)
    ranked = BOT.rank_plays(cubeless, Effort(0, games=36, turns=2))
    rolled = [each for each in ranked if each.games]
    after = np.array([each.play.after.board for each in rolled])
    deep, shallow = (BOT.search.after_play(after, Prices.cubeless(len(after)), plies)[1] for plies in (2, 0))
    assert [each.equity for each in rolled] == pytest.approx(deep, abs=0.001)
    assert [each.equity for each in rolled] != pytest.approx(shallow, abs=0.001)
    assert 1 < len(rolled) < len(ranked) == len(OPENING.position.plays((4, 3)))
    assert [each.equity + each.loss for each in ranked] == pytest.approx([ranked[0].equity] * len(ranked))


def test_a_rollout_overrules_an_evaluator_that_is_wrong_about_one_play():
    situation = Situation(Position.start(), (3, 1), max_cube=1)
    flattered = situation.position.parse_play("24/23 13/10", (3, 1))

    def mistaken(boards):
        outcomes = BOT.net(boards)
        outcomes[(boards == flattered.after.board).all(axis=1), 0] -= 0.1
        return outcomes

    mistaken.pruner = BOT.pruner
    bot = Bot(mistaken)
    assert bot.rank_plays(situation, 0)[0].play == flattered
    best, second, *_ = bot.rank_plays(situation, replace(SHORT, plies=0))
    assert (str(best.play), second.play) == ("8/5 6/5", flattered)
    assert (second.depth, second.to_dict()["games"]) == ("108 games", 108)  # clear before the 144


def test_an_included_blunder_is_rolled_out_and_a_clear_play_alone_is_not():
    situation = OPENING.replace(dice=(3, 1))
    blunder = situation.position.parse_play("6/2", (3, 1))
    assert not any(each.games for each in BOT.rank_plays(situation, SHORT, thorough=False))
    ranked = BOT.rank_plays(situation, SHORT, [blunder], thorough=False)
    assert [each.play for each in ranked if each.games] == [ranked[0].play, blunder]
    assert ranked[1].loss > 10 * ranked[1].error > 0


def test_many_tied_plays_share_a_budget_of_games(monkeypatch):
    monkeypatch.setattr(stopping, "_drop_losers", lambda ledger, keep_runner_up: False)
    games = [each.games for each in BOT.rank_plays(OPENING, Effort(1, games=360, turns=1)) if each.games]
    assert len(games) > 3
    assert set(games) == {180}


def test_a_decided_race_keeps_its_natural_play():
    situation = Situation(home({8: 1, 6: 3, 2: 2}, {12: 4, 6: 4}), (2, 1))
    assert BOT.rank_plays(situation, SHORT) == BOT.rank_plays(situation, SHORT.plies)


@pytest.mark.parametrize(
    "fields", [{}, {"cube": 2, "cube_owner": 0}, {"doubled": True}, {"length": 5, "score": (2, 1)}]
)
def test_a_cube_played_to_the_end_has_its_exact_value(fields):
    situation = Situation(home({7: 1}, {1: 1}), **fields)
    rolled, exact = BOT.cube_decision(situation, Effort(0, games=36, turns=None)), BOT.cube_decision(situation, 1)
    assert (rolled.games, rolled.verdict) == (36, exact.verdict)
    assert rolled.no_double == pytest.approx(exact.no_double, abs=1e-5)
    assert rolled.double_take == pytest.approx(exact.double_take, abs=1e-5) or not rolled.available


def test_an_exact_bearoff_is_not_rolled_out():
    situation = Situation(home({5: 2, 2: 1}, {4: 3}), length=7)
    assert BOT.cube_decision(situation, SHORT) == BOT.cube_decision(situation, SHORT.plies)


def test_answers_deepen_step_by_step_to_that_of_a_single_call():
    answers = list(BOT.deepening(LAST_SHOT, SHORT))
    assert [each[0].depth for each in answers][:4] == ["0-ply", "1-ply", "36 games", "72 games"]
    assert answers[-1] == BOT.rank_plays(LAST_SHOT, SHORT)
    unrolled = LAST_SHOT.replace(dice=None)
    assert list(BOT.deepening(unrolled, SHORT))[-1] == BOT.cube_decision(unrolled, SHORT)


def test_more_time_goes_deeper_and_the_limit_is_noticed_at_once(monkeypatch):
    """Time is counted in looks at the clock, so that no machine is too slow for this."""
    use_threads(monkeypatch, 1)
    depths = []
    for seconds in (0.5, 3, 60):
        ticks = count()
        for module in (lookahead, deepening):
            monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=ticks.__next__))
        best = BOT.rank_plays(LAST_SHOT, replace(Effort.within(seconds), plies=2, turns=3))[0]
        assert next(ticks) == int(seconds) + 2
        depths.append((best.plies, best.games))
    assert depths[0] == (0, 0) < depths[1] < depths[2]
    assert depths[1][1] == 0 < depths[2][1]


def test_every_call_and_the_agent_take_a_rollout():
    tiny, (boards, rolls) = Effort(0, games=4, turns=1), game_boards(6)
    asked = [Situation(Position.from_board(board), roll) for board, roll in zip(boards, rolls.tolist(), strict=True)]
    agent = BotAgent(BOT, tiny)
    for stakes, chosen in (({"max_cube": 1}, agent(boards, rolls)), ({}, agent.plays(asked))):
        ranked = BOT.rank_plays_many([each.replace(**stakes) for each in asked], tiny, thorough=False)
        assert np.array_equal(chosen, [each[0].play.after.board for each in ranked])
        assert any(each[0].games for each in ranked)
    positions = [each.position for each in asked if has_contact(each.position.board[None])[0]]
    assert BOT.evaluate(positions, replace(tiny, games=36)) == pytest.approx(BOT.evaluate(positions, 1), abs=0.004)
    assert agent.doubles([Situation(home({5: 1, 2: 1}, {1: 1}))]) == [True]


def test_one_play_at_a_time_is_chosen_as_in_a_batch():
    boards, rolls = game_boards(900)
    alone = [BOT.best_boards(boards[row : row + 1], rolls[row : row + 1])[0] for row in range(len(boards))]
    assert np.array_equal(alone, BOT.best_boards(boards, rolls))
