import json
from pathlib import Path

import numpy as np
import pytest

from bgai import Bot, Position
from bgai.arena.games import checked_plays
from bgai.cli import main
from bgai.env import read_games
from bgai.errors import InputError
from bgai.rules import START, results

FIXTURES = Path(__file__).parents[1] / "fixtures"
NET = FIXTURES / "signature-net.safetensors"
RACE = Position.from_board([0, 1, 0, 0, 1, 0, 1, *[0] * 12, -1, 0, 0, -2, 0, 0, 0])


def selfplay(out, *options):
    assert main(["selfplay", "--net", str(NET), "--out", str(out), *map(str, options)]) == 0
    return read_games(out)


def check_games(turns, count):
    assert np.array_equal(np.unique(turns["game"]), range(count)) and (np.diff(turns["game"]) >= 0).all()
    checked_plays(turns["boards"], turns["dice"], turns["plays"])
    for number in range(count):
        game = {name: array[turns["game"] == number] for name, array in turns.items()}
        assert np.array_equal(game["boards"][1:], game["plays"][:-1])
        points = -results(game["plays"][-1:])[0]
        assert points > 0
        assert game["results"][::-1].tolist() == [points * (-1) ** turn for turn in range(len(game["results"]))]
        assert game["values"][-1].tolist() == [1, points > 1, points > 2, 0, 0]


def test_the_file_holds_whole_games_with_the_movers_values(tmp_path, capsys):
    turns = selfplay(tmp_path / "a.npz", "--games", 5, "--json")
    check_games(turns, 5)
    assert json.loads(capsys.readouterr().out)["turns"] == len(turns["game"])
    assert np.array_equal(turns["boards"][0], START)
    opponents = Bot.load(NET).evaluate(Position.from_boards(turns["plays"]))
    np.testing.assert_allclose(turns["values"][:, :2], np.column_stack([1 - opponents[:, 0], opponents[:, 3]]))


def test_a_game_depends_on_its_number_and_the_seed(tmp_path):
    few, more = (selfplay(tmp_path / f"{games}.npz", "--games", games) for games in (1, 3))
    assert np.array_equal(few["plays"], more["plays"][more["game"] == 0])
    assert not np.array_equal(few["dice"], selfplay(tmp_path / "other.npz", "--games", 1, "--seed", 1)["dice"])


def test_starts_and_lookahead(tmp_path):
    turns = selfplay(tmp_path / "nack.npz", "--games", 30, "--starts", "nackgammon")
    first = np.unique(turns["game"], return_index=True)[1]
    assert (turns["boards"][first] == Position.nackgammon().board).all() and np.diff(turns["dice"][first]).all()

    (tmp_path / "starts.txt").write_text(f"{RACE.id}\n{RACE.flipped().id}\n")
    turns = selfplay(tmp_path / "races.npz", "--games", 20, "--starts", tmp_path / "starts.txt", "--plies", 2)
    check_games(turns, 20)
    first = np.unique(turns["game"], return_index=True)[1]
    assert Position.from_boards(turns["boards"][first]) == [RACE, RACE.flipped()] * 10


def test_a_file_of_version_1_still_opens():
    turns = read_games(FIXTURES / "games-v1.npz")
    check_games(turns, 2)
    types = {"game": "int32", "boards": "int8", "dice": "int8", "plays": "int8", "values": "float32", "results": "int8"}
    assert {name: array.dtype.name for name, array in turns.items()} == types


def test_other_files_are_refused(tmp_path):
    np.savez(tmp_path / "newer.npz", version=2)
    np.savez(tmp_path / "foreign.npz", boards=START)
    (tmp_path / "cut.npz").write_bytes((FIXTURES / "games-v1.npz").read_bytes()[:-100])
    for name, message in {
        "newer": "newer bgai",
        "foreign": "not a file",
        "cut": "damaged",
        "no": "cannot read",
    }.items():
        with pytest.raises(InputError, match=message):
            read_games(tmp_path / f"{name}.npz")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "old.npz"], "already exists"),
        (["--out", "games.csv"], "must end in .npz"),
        (["--out", "no/games.npz"], "there is no folder"),
        (["--out", "a.npz", "--games", "0"], "--games"),
        (["--out", "a.npz", "--games", "1000000"], "--games"),
        (["--out", "a.npz", "--starts", "nack"], "cannot read nack"),
        (["--out", "a.npz", "--net", "nowhere"], "nowhere"),
    ],
)
def test_bad_options_are_refused_before_any_work(options, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("old.npz").write_text("mine")
    assert main(["selfplay", *options]) != 0
    assert message in capsys.readouterr().err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.npz", "mine")]
