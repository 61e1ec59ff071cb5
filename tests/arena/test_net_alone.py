"""Whatever measures a net measures that net, and nothing stands in for it unless it was asked for."""

import pickle
import shutil

import numpy as np
import pytest
from engine_examples import game_boards, home
from game_examples import FIXTURES

from bgai import Bot, Situation
from bgai.arena import BotAgent, NetAgent, duel
from bgai.net import Net, load_net, random_net, shipped_path

TRAINED, UNTRAINED = FIXTURES / "signature-net.safetensors", FIXTURES / "net-v1.safetensors"
BEAROFF = home({6: 2, 2: 1}, {5: 3})
RACE = home({12: 8}, {11: 8})
WON_RACE = home({7: 1}, {12: 15})


def even(boards):
    return np.tile([0.5, 0, 0, 0, 0], (len(boards), 1))


@pytest.mark.parametrize("path", [TRAINED, UNTRAINED, FIXTURES / "net-v1.onnx", shipped_path()], ids=lambda p: p.name)
def test_a_net_ties_with_itself_however_it_is_wrapped(path):
    def function(boards):
        return net(boards)

    net = load_net(path)
    function.pruner = net.pruner
    bots = [Bot(net), Bot.load(path, tables=False), pickle.loads(pickle.dumps(Bot(net)))]
    wrapped = [NetAgent(function), *map(BotAgent, [path, net, function, *bots]), Bot(net, tables=False).best_boards]
    boards, rolls = game_boards(600)
    for agent in wrapped:
        assert np.array_equal(agent(boards, rolls), NetAgent(net)(boards, rolls))
    points = duel(BotAgent(path), NetAgent(net), 10).raw.points_per_game
    assert points.mean == points.error == 0


def test_plays_that_tie_are_chosen_alike():
    points = duel(BotAgent(even), NetAgent(lambda boards: even(boards)), 10).raw.points_per_game
    assert points.mean == points.error == 0


def test_without_tables_a_bot_has_no_natural_play_to_hide_its_net_behind():
    now = Situation(home({9: 1, 7: 1, 4: 2, 2: 1}, {15: 6, 12: 8}), (3, 1), max_cube=1)
    (first,) = NetAgent(even)(now.position.board[None], [now.dice])
    alone, helped = (Bot(even, tables=tables).choose_plays([now], 0)[0] for tables in (False, True))
    assert np.array_equal(alone.after.board, first)
    assert str(helped) == "9/6 7/6" != str(alone)


def test_an_agent_has_the_tables_only_if_somebody_asked():
    net = random_net()
    asked = [BotAgent(net, tables=True), BotAgent(Bot(net), tables=True), BotAgent(Bot(net, tables=True))]
    unasked = [BotAgent(net), BotAgent(Bot(net)), BotAgent(Bot(net, tables=True), tables=False)]
    for agent in asked + unasked:
        for each in (agent, pickle.loads(pickle.dumps(agent))):
            own = np.array_equal(each.bot.evaluate([BEAROFF]), net(BEAROFF.board[None]))
            assert own == (agent in unasked)


def test_an_agent_keeps_a_subclass_of_bot_and_leaves_the_bot_as_it_was():
    class Mine(Bot):
        pass

    bot = Mine(even, met="kazaross-xg2")
    measured = BotAgent(bot).bot
    assert (type(measured), measured.equity_table, measured.tables, bot.tables) == (Mine, bot.equity_table, False, True)


def test_an_answer_is_the_evaluators_own_unless_it_names_another_source():
    def said(bot, position):
        decision = bot.cube_decision(Situation(position), 0)
        return decision.outcomes.win == 0.5, decision.source

    positions = RACE, BEAROFF, WON_RACE
    assert [said(Bot(even), each) for each in positions] == [(True, None), (False, "table"), (False, "certain")]
    assert [said(Bot(even, tables=False), each) for each in positions] == [(True, None)] * 3


def test_the_race_model_goes_with_the_shipped_weights_wherever_they_lie(tmp_path):
    copy = load_net(shutil.copy(shipped_path(), tmp_path / "mine.safetensors"))
    changed = Net(copy.architecture, copy.weights | {"head.bias": copy.weights["head.bias"] + 0.01}, path=copy.path)
    for net, source in ((copy, "race model"), (changed, None)):
        assert Bot(net).rank_plays(Situation(RACE, (2, 1)), 0)[0].source == source
        assert np.array_equal(Bot(net).evaluate([RACE]), net(RACE.board[None])) == (source is None)
