"""The JSON API, as another program uses it."""

import hashlib
import json
import os
import random
import re
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from slow_rules import random_boards
from web_helpers import LAST_ROLL, OPENING_31, SHORT_MATCH, START, notation, xgid

from bgai.engine.rollout import Settings, roll_out
from bgai.game import PartialPlay, Position, Situation
from bgai.net import random_net, shipped_path
from bgai.net.files.checkpoint import checkpoint_bytes
from bgai.records import read_match
from bgai.rules import ROLLS
from bgai.web.http.requests import Setup
from bgai.web.http.views import position_view, turn_view
from bgai.web.play import dice
from bgai.web.play.opponents import LEVELS, Nets


def random_situations(count):
    rng = random.Random(1)
    positions = [position for position in Position.from_boards(random_boards(5, count)) if not position.result]
    return [Situation(position, rng.choice(ROLLS.tolist()), on_roll=rng.randrange(2)) for position in positions]


def test_the_paths_of_a_turn_are_exactly_the_legal_plays():
    bearoffs = [xgid({4: 1}, {23: 1, 6: 2}, (6, 2)), xgid({3: 1, 2: 1}, {6: 2}, (6, 1)), xgid({24: 1}, {12: 2}, (6, 5))]
    for situation in [*random_situations(120), *map(Situation.from_id, bearoffs)]:
        graph, paths, found = turn_view(situation), {0: []}, set()
        for number, node in enumerate(graph):
            paths |= {step[3]: [*paths[number], step[:3]] for step in node}
            if not node:
                play = situation.position.parse_play(notation(paths[number]), situation.dice)
                assert play == PartialPlay(situation.position, situation.dice, paths[number]).play()
                found.add(play)
        assert found == set(situation.position.plays(situation.dice))


def test_a_position_as_shown_can_be_sent_back_as_a_setup():
    for situation in random_situations(50):
        view = position_view(situation)
        assert [sum(side) for side in view["checkers"]] == [15, 15]
        assert Setup(**{name: view[name] for name in Setup.model_fields}).situation() == situation


def test_plays_and_cube_decisions_are_the_bots(site, nets):
    answer = site.post("analysis", position="4HPwATDgc/ABMA", dice=[1, 3], plies=1, most=3)
    ranked = nets.default.rank_plays(Situation(Position.start(), (3, 1)), 1)[:3]
    assert [(each["label"], each["equity"]) for each in answer["options"]] == [(str(r.play), r.equity) for r in ranked]
    assert answer["options"][0]["steps"] == [[8, 5, 3], [6, 5, 1]]
    cube = site.post("analysis", position=xgid({2: 2}, {1: 2}))["cube"]  # 26 rolls win, and the rest lose
    assert (cube["double"], cube["take"]) == (True, True)
    assert (cube["no_double"], cube["double_take"]) == pytest.approx((16 / 36, 32 / 36), abs=1e-4)


def test_advice_is_for_the_player_to_act_in_its_position_though_a_resignation_was_on_offer(site):
    resigning = "27YBAKBtGwAAAA:cEEAAAAAAAAE"
    assert site.post("position", position=resigning)["resignation"] == 2
    advice = site.post("analysis", position=resigning, plies=0)
    assert advice == site.post("analysis", position=Situation.from_id(resigning).xgid, plies=0)


def lines(site, path, **body):
    return [json.loads(line) for line in site.http.post(path, json=body).raise_for_status().text.splitlines()]


def test_a_deep_search_and_a_rollout_send_the_engines_answers_as_they_come(site, nets):
    race = xgid({6: 3, 5: 3, 9: 1}, {6: 3, 5: 3, 8: 1}, (2, 1))
    situation = Situation.from_id(race)
    answers = lines(site, "search", position=race, level="deep", made="5/2", most=1)
    ranked = nets.default.rank_plays(situation, 3, [made := situation.position.parse_play("5/2", (2, 1))])
    assert [answer["plies"] for answer in answers] == [2, 3]
    assert [option["made"] for option in answers[-1]["options"]] == [False, True]
    assert answers[-1]["error"] == next(each.loss for each in ranked if each.play == made) > 0

    situation = situation.replace(dice=None)
    *_, last = lines(site, "rollout", position=situation.xgid, games=72, made="double")
    cube = roll_out(nets.default, situation, Settings(72, workers=1)).cube
    assert (last["cube"]["no_double"], last["error"]) == (cube.no_double, cube.loss_of("double"))
    *_, last = lines(site, "rollout", position=situation.replace(max_cube=1).xgid, games=1)
    assert (last["games"], last["cube"]["available"], last["cube"]["error"]) == (1, False, None)


def test_a_one_point_match_is_not_post_crawford(site):
    assert not site.post("position", position=LAST_ROLL)["post_crawford"]
    assert site.post("position", position=xgid(START, START, length=2, score=(1, 1)))["post_crawford"]


def test_the_seed_is_secret_until_the_end_and_then_gives_every_roll(site):
    site.seeds.append(seed := dice.new_seed())
    state, rolls = site.post("matches", length=1, level="beginner"), []
    promise = hashlib.sha256(seed.encode()).hexdigest()
    assert state["dice"] == {"hash": promise, "seed": None, "throws": None, "rolls": []}
    while not state["over"]:
        assert seed not in str(state)
        if len(rolls) in range(1, 5):
            assert all(seed not in site.http.get(path).text for path in ("matches", "matches/1", "matches/1/mat"))
        state = site.step(state)
        rolls += [event["dice"] for event in state["events"] if event["kind"] == "roll"]
    assert state["dice"]["seed"] == seed

    # The recipe in the manual gives the same dice.
    manual = (Path(__file__).parents[3] / "docs/playing.md").read_text(encoding="utf-8")
    recipe = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.S)[1], recipe)
    throws = [recipe["throw"](seed, number) for number in range(len(state["dice"]["throws"]))]
    assert throws == state["dice"]["throws"]
    while throws[0][0] == throws[0][1]:
        del throws[0]
    assert [sorted(throw, reverse=True) for throw in throws] == rolls == [each[1:3] for each in state["dice"]["rolls"]]


def test_the_dice_are_uniform():
    counts = Counter(dice.throw("seed", number) for number in range(36_000))
    assert len(counts) == 36
    assert sum((count - 1000) ** 2 / 1000 for count in counts.values()) < 66.6  # chi-squared, 35 degrees, 99.9%


def test_equal_opening_dice_are_thrown_again(site):
    state = site.act(site.start((4, 4), (2, 5)), "roll")
    assert (state["position"]["dice"], state["position"]["turn"]) == ([5, 2], 1)


def test_weaker_levels_give_up_more(nets):
    situations, rng = [Situation(Position.start(), roll) for roll in ROLLS.tolist()] * 8, np.random.default_rng(0)
    losses = {ranked.play: ranked.loss for each in situations[:21] for ranked in nets.default.rank_plays(each, 0)}
    totals = [
        sum(losses[LEVELS[level].choose_play(nets.default, situation, rng)] for situation in situations)
        for level in ("beginner", "advanced", "master")
    ]
    assert totals[0] > totals[1] > totals[2]


def test_the_menu_says_which_net_plays_by_default(site):
    assert site.get("opponents")["default_net"] == "The shipped net"
    assert Nets(shipped_path(), []).default_name == f"{shipped_path()} (from --net)"


def test_a_run_that_is_still_training_can_be_played(site, nets, runs_folder):
    run = runs_folder / "mine"
    (run / "checkpoints").mkdir(parents=True)
    net = random_net()
    for name in ("latest", "checkpoints/first"):
        (run / f"{name}.safetensors").write_bytes(checkpoint_bytes(net.architecture, net.weights, {"games": 7}))
    (run / "checkpoints/torn.safetensors").write_bytes(b"half")
    listed = site.get("opponents")["checkpoints"]
    assert [(each["id"], each["games"]) for each in listed] == [("mine/latest", 7), ("mine/first", 7)]
    assert [each["dated"] for each in listed] == [False, True]
    state = site.step(site.start(position=OPENING_31, checkpoint="mine/latest"))
    assert state["names"][0] == "mine latest (Master)"

    os.replace(shutil.copy(shipped_path(), run / "new"), run / "latest.safetensors")
    assert nets.bot("mine/latest").net.info == nets.default.net.info
    shutil.rmtree(run)
    assert site.http.post("matches/1/actions", json={"version": state["version"], "action": "roll"}).status_code == 404
    assert site.act(state, "end")["over"]


def test_the_tutor_stops_a_missed_double_before_the_dice_are_thrown(site):
    state = site.start(position=xgid({2: 2}, {1: 2}))
    stopped = site.act(state, "roll", tutor=0.06)["stopped"]
    assert (stopped["best"], stopped["error"]) == ("Double", pytest.approx(16 / 36, abs=1e-3))
    assert site.get("matches/1") == state
    assert site.act(state, "double", tutor=0.06)["position"]["cube"] == 2


def test_beavers_raccoons_and_a_declined_resignation(site):
    state = site.act(site.start(position=xgid({6: 5, 5: 5, 13: 5}, START | {24: 0, 4: 2}, beavers=True)), "resign")
    assert [event["text"] for event in state["events"]] == ["Resigns a single game", "Accepts"]
    state = site.act(site.start(position=xgid({13: 15}, {1: 4}, beavers=True)), "resign", level=1)
    assert state["events"][-1]["kind"] == "reject"
    state = site.act(site.start(position=xgid({6: 2}, {1: 2}, beavers=True)), "double")
    assert state["events"][-1]["text"] == "Beavers to 4"
    assert site.act(state, "raccoon")["position"]["cube"] == 8


def test_only_a_closed_game_is_reviewed(site):
    state = site.start(position=OPENING_31)
    assert site.http.post("matches/1/games/1/review").status_code == 422
    assert site.http.post("matches/1/games/2/review").status_code == 404
    site.act(site.act(state, "play", play="6/3 8/7"), "end")
    assert site.get("matches")["matches"][0]["unreviewed"] == [1]
    review = site.post("matches/1/games/1/review")
    assert review["decisions"][0]["grade"] == "very bad"
    (entry,) = site.get("matches")["matches"]
    assert (entry["unreviewed"], entry["players"]) == ([], review["players"])


def test_a_file_is_imported_once_and_a_damaged_one_as_far_as_it_goes(site):
    def upload(text):
        return site.http.post("imports", content=text.encode("utf-16")).json()

    assert upload(SHORT_MATCH)["id"] == upload(SHORT_MATCH)["id"]
    assert read_match(site.http.get("matches/1/mat").content).match.names == ("<script>alert(1)</script>", "[bold]Zoë")
    assert "cannot roll" in site.http.post("matches/1/actions", json={"version": 0, "action": "roll"}).json()["error"]
    damaged = upload(SHORT_MATCH + "\n Game 2\n A : 1    B : 0\n  1) 31: 9/5\n")
    assert damaged["games"][0]["result"]["points"] == 1
    assert (damaged["notes"][0]["line"], damaged["notes"][0]["damaged"]) == (12, True)
    assert upload(SHORT_MATCH.replace("8/5", "9/6"))["error"].startswith("line 5")


def test_a_drill_comes_back_later_each_time_it_is_answered_rightly(site):
    def answer(version, made):
        return site.post("drills/1/answer", version=version, made=made)

    for _ in range(2):
        site.post("drills", position=OPENING_31, made="6/2", error=0.3)
    assert (site.get("drills/next")["due"], site.get("drills/next")["total"]) == (1, 1)
    once = answer(0, "8/5 6/5")
    site.store.update_drill(1, 1, 1, "2000")  # its rest is over
    twice, wrong = answer(2, "6/5 8/5"), answer(3, "6/2")
    assert [each["right"] for each in (once, twice, wrong)] == [True, True, False]
    assert wrong["due"] < once["due"] < twice["due"]
    assert site.get("drills/next")["due"] == 0
    assert site.http.post("drills/1/answer", json={"version": 3, "made": "6/2"}).status_code == 409
    site.http.delete("drills/1").raise_for_status()
    assert site.get("drills/next") == {"total": 0, "due": 0, "drill": None}


def test_twenty_matches_at_once_stay_apart(site):
    race = xgid({8: 2, 6: 2, 5: 2}, {8: 2, 6: 2, 5: 2}, length=1)
    states = [site.post("matches", position=race, name=str(number), level="expert") for number in range(20)]
    with ThreadPoolExecutor(20) as pool:
        finished = list(pool.map(site.finish, states))
    assert [state["names"][1] for state in finished] == [str(number) for number in range(20)]
    assert all(state["log"] == finished[0]["log"] for state in finished)  # they share one seed


def test_every_route_is_in_the_manual(site):
    manual = (Path(__file__).parents[3] / "docs/api.md").read_text(encoding="utf-8")
    for path, methods in site.get("openapi.json")["paths"].items():
        for method in methods:
            assert f"`{method.upper()} {path}`" in manual


def test_a_match_that_is_over_takes_no_action(site):
    state = site.finish(site.start(position=LAST_ROLL))
    response = site.http.post("matches/1/actions", json={"version": state["version"], "action": "roll"})
    assert response.json() == {"error": "cannot roll now: the match is over"}
