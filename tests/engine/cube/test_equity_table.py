import pickle
from pathlib import Path

import numpy as np
import pytest
from arena_helpers import needs_gnubg
from engine_examples import shipped_bot, table_file

from bgai import Bot, Position, Situation
from bgai.arena.opponents.gnubg import run_script
from bgai.engine.choice import choose, expand
from bgai.engine.cube import table_files
from bgai.engine.cube.equity_table import EquityTable
from bgai.engine.cube.table_files import load_equity_table
from bgai.errors import InputError
from bgai.net.outcomes import invert
from bgai.rules import ROLL_COUNTS, ROLLS, START

SMALL = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE met PUBLIC "-//GNU Backgammon//DTD Match Equity Tables//EN" "met.dtd">
<met><info><name>Zoë's</name><description/><length>3</length></info>
<pre-crawford-table type="explicit">
<row><me>0.5</me><me>0.69</me><me>0.75</me></row>
<row><me>0.31</me><me>0.5</me><me>0.6</me></row>
<row><me>0.25</me><me>0.4</me><me>0.5</me></row>
</pre-crawford-table>
<post-crawford-table type="explicit" player="both">
<row><me>0.5</me><me>0.48</me><me>0.3</me></row></post-crawford-table>
</met>
"""
GNUBG_TABLES = Path("/usr/share/gnubg/met")


def table_for(gammon_rate, spread=0.0):
    openings = [[win, win * gammon_rate, 0, (1 - win) * gammon_rate, 0] for win in (0.5 - spread, 0.5 + spread)]
    return EquityTable(np.array(openings), np.ones(2))


def test_a_gammon_rate_of_26_percent_gives_the_published_table_for_that_rate():
    published = {(1, 2): 0.6850, (2, 3): 0.5945, (2, 4): 0.6641, (3, 5): 0.6460, (4, 5): 0.5747}
    assert {score: table_for(0.26).chance(*score) for score in published} == pytest.approx(published, abs=1e-4)


def test_without_gammons_or_cube_every_game_is_a_coin_toss():
    assert table_for(0).chance(3, 1, cube=False) == 1 / 8
    assert table_for(0).chance(3, 2, cube=False) == 5 / 16


def test_the_free_drop_helps_the_leader_only_at_even_scores():
    level, varied = table_for(0.26), table_for(0.26, spread=0.02)
    assert varied.chance(2, 1, post_crawford=True) == pytest.approx(0.49)
    assert varied.chance(3, 1, post_crawford=True) == pytest.approx(level.chance(3, 1, post_crawford=True))
    assert varied.chance(4, 1, post_crawford=True) < level.chance(4, 1, post_crawford=True)


@pytest.mark.parametrize("cube", [True, False])
def test_every_point_won_helps(cube):
    table = shipped_bot().equity_table
    chances = np.array([[table.chance(a, b, cube=cube) for b in range(1, 26)] for a in range(1, 26)])
    assert (np.diff(chances, axis=0) < 0).all()
    assert chances + chances.T == pytest.approx(1)


def test_a_score_past_the_table_is_refused():
    with pytest.raises(InputError, match="ends at 64"):
        table_for(0.26).chance(65, 1)


def grid(table, longest):
    away = range(1, longest + 1)
    return np.array([*([table.chance(a, b) for b in away] for a in away), [table.chance(a, 1, True) for a in away]])


def test_our_table_is_close_to_one_made_by_other_programs_rollouts():
    gaps = abs(grid(load_equity_table(), 25) - grid(load_equity_table("kazaross-xg2"), 25))
    assert gaps.max() < 0.004


def test_the_model_that_extends_a_table_has_the_shipped_nets_view_of_the_opening():
    bot = shipped_bot()
    rolls = ROLLS[ROLL_COUNTS == 2]
    after, opener = choose(bot.evaluator, np.tile(START, (len(rolls), 1)), rolls, bot.pruner)
    replier = expand(bot.evaluator, after, bot.pruner)[1].reshape(-1, 5)
    # Either player may start, so a first chance to double comes after one play or after two, equally often.
    weights = np.concatenate([np.full(len(rolls), 36.0), np.tile(ROLL_COUNTS, len(rolls))])
    from_net = EquityTable(invert(np.concatenate([opener, replier])), weights, 0.76)
    assert grid(EquityTable.from_entries("model", {}), 9) == pytest.approx(grid(from_net, 9), abs=0.004)


@needs_gnubg
@pytest.mark.parametrize("name", table_files.TABLE_NAMES)
def test_gnubg_reads_the_shipped_tables_as_we_do(name):
    path = Path(table_files.__file__).parent / "tables" / f"{name}.xml"
    script = "gnubg.command(given); answer = gnubg.met(24)"  # it works out the last post-Crawford entry itself
    main, post_crawford, _ = run_script(script, f'set matchequitytable "{path}"')
    assert grid(load_equity_table(name), 24) == pytest.approx(np.array([*main, post_crawford]), abs=1e-6)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_prices_the_bots_games_even_in_another_process(tmp_path, encoding):
    path = tmp_path / "mine.xml"
    path.write_text("\n" + SMALL.replace("0.4<", " 0,4 <"), encoding, newline="\r\n")
    pickled = pickle.dumps(Bot(shipped_bot().net, met=path))
    path.unlink()
    bot = pickle.loads(pickled)
    assert bot.match_chance(Situation(Position.start(), length=3), 1.0) == pytest.approx(0.6)
    assert [bot.equity_table.chance(3, 1, after) for after in (False, True)] == [0.25, 0.3]
    assert 0.16 < bot.equity_table.chance(4, 1) < 0.2  # beyond the file


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.69", "69", "row 1 of <pre-crawford-table> has '69'"),
        ("0.48", "nan", "not a chance"),
        ("0.69", "0.72", "equal players"),
        ("<me>0.6</me>", "", "2 entries in row 2"),
        ("0.3<", "0.7<", "3-away 1-away after the Crawford game"),
        ("post-crawford", "other", "no <post-crawford-table>"),
        ("</pre-", "<parameters/></pre-", "formula"),
        ("</met>", "", "no element found"),
        ('"met.dtd"', '"met.dtd" [<!ENTITY a "b">]', "entities"),
        pytest.param("</met>", "</met>" + " " * (1 << 20), "at most 1 MB", id="too large"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, old, new, cause):
    (path := tmp_path / "bad.xml").write_text(SMALL.replace(old, new), "utf-8")
    with pytest.raises(InputError, match=f"bad.xml: .*{cause}"):
        load_equity_table(path)


@pytest.mark.parametrize(
    ("trailer", "cause"),
    [
        (lambda need, leader: 0.5, "2-away 1-away is 0.5, which is too much"),
        (lambda need, leader: 0.5 - (need - leader) / 1000, "too much"),
        (lambda need, leader: 0.3, "no better for a game won"),
        (lambda need, leader: 0.0, "far less than half"),
        (lambda need, leader: 0.5 if (need, leader) == (5, 4) else leader / (need + leader), "5-away 4-away"),
    ],
)
def test_a_table_that_cannot_be_true_is_refused(tmp_path, trailer, cause):
    with pytest.raises(InputError, match=cause):
        load_equity_table(table_file(tmp_path / "made-up.xml", trailer))


def test_a_figure_repeated_at_lopsided_scores_leaves_every_game_for_something(tmp_path):
    path = table_file(tmp_path / "coarse.xml", lambda need, leader: max(0.5 * 0.7 ** (need - leader), 0.05), 25)
    chances = grid(load_equity_table(path), 25)[:-1]
    assert (chances[:-1, 1:] > 1.05 * chances[1:, :-1])[np.tril_indices(24)].all()


@pytest.mark.skipif(not GNUBG_TABLES.is_dir(), reason="needs gnubg's tables")
@pytest.mark.parametrize("name", ["woolsey", "jacobs", "snowie", "ortega", "g11", "mec26", "Rockwell-Kazaross"])
def test_every_game_is_for_something_however_a_table_was_rounded(name):
    chances = grid(load_equity_table(GNUBG_TABLES / f"{name}.xml"), 27)[:-1]
    assert (chances[:-1, 1:] > chances[1:, :-1]).all()
