"""Matches and helpers shared by the tests of bgai.records."""

import random
from pathlib import Path

from game_examples import act_at_random, position, random_match

from bgai.game import Match, Position, Rules, Situation
from bgai.records import read_match

__all__ = ["position", "random_match"]

FIXTURES = Path(__file__).parents[1] / "fixtures"
CLUB_MATCH = FIXTURES / "club-match.mat"
CLUB_TEXT = CLUB_MATCH.read_text(encoding="utf-8")
CLUB_RESULTS = [(0, 1), (1, 2), (0, 4)]
RULES = [
    Rules(length=1),
    Rules(length=3),
    Rules(length=7),
    Rules(length=5, cube=False),
    Rules(length=5, crawford=False),
    Rules(length=3, reroll_opening=True),
    Rules(length=3, start=Position.nackgammon()),
    Rules(),
    Rules(jacoby=True),
    Rules(beavers=True, jacoby=True),
]


def read(text):
    return read_match(text.encode())


def edited(old, new, text=CLUB_TEXT):
    assert old in text
    return text.replace(old, new, 1)


def results(match):
    return [game.result and (game.result.winner, game.result.points) for game in match.games]


def moves(match):
    """All that a file keeps of each game, which is not the haggling over resignations."""
    kept = ("play", "illegal", "take", "drop", "beaver", "raccoon")
    return [[(now, action) for now, action in game.walk() if action.kind in kept] for game in match.games]


def one_game(rows, length=0, tags="", score=(0, 0)):
    return f"{tags}\n {length} point match\n Game 1\n {f'Ann : {score[0]}':<31}Bob : {score[1]}\n{rows}\n"


def played_out(rules, seed):
    """One game that runs until a side has borne off, with the cube untouched."""
    rng, match = random.Random(seed), Match(rules, ("Ann", "Bob"))
    match.open((3, 1))
    while not match.games[0].result:
        if match.phase == "roll":
            match.roll((rng.randint(1, 6), rng.randint(1, 6)))
        match.play(rng.choice(match.situation.position.plays(match.situation.dice)))
    return match


def continued(xgid, seed, actions=400):
    rng, match = random.Random(seed), Match.from_situation(Situation.from_id(xgid), ("Ann", "Bob"))
    for _ in range(actions):
        if not match.is_over:
            act_at_random(match, rng)
    return match
