import numpy as np
import pytest
from arena_helpers import needs_gnubg
from engine_examples import game_boards

from bgai import Position, Situation
from bgai.arena.opponents.gnubg import run_script
from bgai.engine.cube import janowski
from bgai.engine.cube.equity_table import EquityTable
from bgai.engine.cube.stakes import Ladder, Prices, Stakes
from bgai.rules import has_contact

START = Position.start()
AFTER_THE_FIVE_POINT = [0.4490, 0.1244, 0.0050, 0.1737, 0.0128]
TABLE = EquityTable(np.array([[0.5, 0.13, 0, 0.13, 0]]), np.ones(1))


def static(outcomes, situation, efficiency=0.68, table=TABLE):
    """No double, and double/take."""
    prices = Prices.of([Stakes.of(situation)], lambda stakes: Ladder.of(stakes, table))
    outcomes = np.array([outcomes], np.float32)
    values = janowski.no_double_values(outcomes, np.full((1, 3), efficiency), *prices[:2], prices.ladder_of_node, 0)
    return values[0, 0, 1], values[0, 1, 1]


def gammonless(win):
    return [win, 0, 0, 0, 0]


def test_money_equities_match_a_worked_example():
    assert static(AFTER_THE_FIVE_POINT, Situation(START)) == pytest.approx((-0.2182, -0.6927), abs=4e-4)
    assert static(AFTER_THE_FIVE_POINT, Situation(START, jacoby=True)) == pytest.approx((-0.1999, -0.6927), abs=4e-4)


@pytest.mark.parametrize(("efficiency", "take_point"), [(0.0, 0.25), (1.0, 0.20)])
def test_the_classic_take_points(efficiency, take_point):
    assert static(gammonless(1 - take_point), Situation(START), efficiency)[1] == pytest.approx(1, abs=1e-6)


def test_the_jacoby_rule_ends_once_the_cube_is_turned():
    turned = Situation(START, cube=2, cube_owner=1)
    assert static(AFTER_THE_FIVE_POINT, turned.replace(jacoby=True)) == static(AFTER_THE_FIVE_POINT, turned)


def test_a_cube_at_its_limit_is_dead():
    capped = Situation(START, cube=2, cube_owner=1, max_cube=2)
    assert static(gammonless(0.6), capped)[0] == pytest.approx(0.2, abs=1e-6)
    assert static(gammonless(0.75), Situation(START, max_cube=2))[1] == pytest.approx(1, abs=1e-6)


def test_at_double_match_point_only_the_win_counts():
    assert static(AFTER_THE_FIVE_POINT, Situation(START, length=1))[0] == pytest.approx(2 * 0.449 - 1, abs=1e-6)


def test_the_take_point_at_two_away_two_away_is_the_chance_after_a_pass():
    take_point = TABLE.chance(2, 1)
    assert static(gammonless(1 - take_point), Situation(START, length=2))[1] == pytest.approx(1, abs=1e-6)


def test_the_trailer_takes_deeper_because_he_redoubles_at_once():
    """4-away against 2-away, he plays the game for the match: the take point is his chance after a pass."""
    leader = Situation(START, length=4, score=(0, 2))
    assert static(gammonless(1 - TABLE.chance(4, 1)), leader, 1.0)[1] == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("length", [0, 3, 7, 25])
def test_owning_the_cube_never_hurts_and_the_sides_agree(length):
    rng = np.random.default_rng(length)
    for _ in range(60):
        win, (g1, b1, g2, b2) = rng.random(), rng.random(4) * 0.6
        mine = [win, win * g1, win * g1 * b1, (1 - win) * g2, (1 - win) * g2 * b2]
        theirs = [1 - win, *mine[3:], *mine[1:3]]
        score = tuple(rng.integers(max(length, 1), size=2).tolist())
        states = [Situation(START, cube=2, cube_owner=owner, length=length, score=score) for owner in (0, None, 1)]
        equities = [static(mine, state)[0] for state in states]
        assert equities[0] - 1e-6 <= equities[1] <= equities[2] + 1e-6
        turned = [-static(theirs, state.replace(on_roll=0))[0] for state in states]
        if not length or min(states[0].away) > 2:  # or else one side counts on an automatic redouble
            assert turned == pytest.approx(equities, abs=1e-4)


class GivenTable(EquityTable):
    def __init__(self, main, post_crawford):
        self.main, self.post_crawford = main, post_crawford

    def chance(self, need, opponent_needs, post_crawford=False, cube=True):
        if min(need, opponent_needs) <= 0:
            return float(need <= 0)
        if post_crawford:
            return self.post_crawford[need - 1] if opponent_needs == 1 else 1 - self.post_crawford[opponent_needs - 1]
        return self.main[need - 1][opponent_needs - 1]


@needs_gnubg
def test_given_its_probabilities_and_table_the_model_gives_gnubgs_equities():
    boards = game_boards(60)[0]
    rng, situations = np.random.default_rng(1), []
    for board in boards[has_contact(boards)][:30]:
        length, owner = int(rng.choice([0, 5, 9, 25])), [None, 0, 1][rng.integers(3)]
        # At lopsided scores gnubg lets owning the cube lower an equity, and so differs.
        score = tuple((rng.integers(max(length - 4, 1)) + rng.integers(3, size=2)).tolist())
        situations.append(
            Situation(Position.from_board(board), None, 1, 1 if owner is None else 2, owner, score, length)
        )
    script = """\
answer = [gnubg.met(25)]
for position, cube, owner, length, score in given:
    board, context = gnubg.positionfromid(position), gnubg.evalcontext(1, 0, 1, 0, 0.0)
    info = gnubg.cubeinfo(cube, -1 if owner is None else owner, 1, length, tuple(score), 0)
    answer.append((gnubg.evaluate(board, info, context)[:5], gnubg.cfevaluate(board, info, context)[1:3]))
"""
    tables, *answers = run_script(
        script, [(s.position.id, s.cube, s.cube_owner, s.length, s.score) for s in situations]
    )
    for situation, (outcomes, equities) in zip(situations, answers, strict=True):
        ours = static(outcomes, situation, table=GivenTable(*tables[:2]))
        assert ours[0] == pytest.approx(equities[0], abs=2e-3)
        if 0 < situation.away[0] <= 2 * situation.cube and situation.length:  # the redouble would be automatic
            assert ours[1] <= equities[1] + 2e-3
        else:
            assert ours[1] == pytest.approx(equities[1], abs=2e-3)


@pytest.mark.parametrize("efficiency", [0.0, 0.68])
def test_a_double_at_two_away_is_valued_with_the_automatic_redouble(efficiency):
    leading = Situation(START, length=5, score=(1, 3))
    ladder = Ladder.of(Stakes.of(leading), TABLE)
    taken = static(gammonless(0.7), leading, efficiency)[1]
    assert ladder.even + ladder.swing * taken == pytest.approx(0.7, abs=1e-5)  # the game is now for the match
