import random
import re
from contextlib import suppress
from itertools import permutations

import pytest
from game_examples import act_at_random
from record_examples import CLUB_TEXT, edited, one_game, played_out, random_match, read
from xg_writer import archive, match_records

from bgai.game import Match, Rules, Situation
from bgai.records import RecordError, match_date, match_identity, read_match, write_mat
from bgai.records.copies import names_as_in, originals, story_of

RULES = [Rules(3), Rules(7), Rules(beavers=True)]


def story(content):
    """As far as the file makes sense, or None if it holds no move."""
    with suppress(RecordError):
        record = read_match(content.encode() if isinstance(content, str) else content)
        told = story_of(record.partial or record.match, match_date(record.tags), bool(record.error))
        return told if told.games and not record.position else None
    return None


def sgf_text(match):
    """With the seats the other way round."""
    text = ""
    for game in match.games:
        black, white = game.start.score
        text += f"(;FF[4]GM[6]MI[length:{match.rules.length}][ws:{white}][bs:{black}]PW[Bob]PB[Ann]"
        text += f"RU[Crawford{':CrawfordGame' * game.start.crawford}]"
        text += f"RE[{'BW'[game.result.winner]}+{game.result.points}]" if game.result else ""
        for _, action in game.walk():
            word = {"beaver": "double", "raccoon": "double"}.get(action.kind, action.kind)
            if action.play:
                letters = "zabcdefghijklmnopqrstuvwxy" if action.player else "zxwvutsrqponmlkjihgfedcbay"
                steps = "".join(letters[step.source] + letters[step.target] for step in action.play.steps)
                word = f"{action.dice[0]}{action.dice[1]}{steps}"
            if action.play or word in ("double", "take", "drop"):
                text += f"\n;{'BW'[action.player]}[{word}]"
        text += ")\n"
    return text


def spoiled_copies(match, rng):
    """Each format, cut at any point, and with a slip of the pen."""
    mat, sgf, records = write_mat(match), sgf_text(match), list(match_records(match))
    for _ in range(8):
        yield mat[: rng.randrange(len(mat))]
        yield sgf[: rng.randrange(len(sgf))]
        yield archive(b"".join(records[: rng.randrange(len(records))]))
    for _ in range(4):
        at = rng.choice([found.start() for found in re.finditer(r"(?<=/)\d", mat)])
        yield f"{mat[:at]}{(int(mat[at]) + 1) % 10}{mat[at + 1 :]}"
        at = rng.choice([found.end() for found in re.finditer(r"\[\d\d(?=[a-y])", sgf)])
        yield f"{sgf[:at]}{rng.choice('abcdefghijkl'.replace(sgf[at], ''))}{sgf[at + 1 :]}"
        at = rng.choice([index for index, record in enumerate(records) if record[8] == 3])
        yield archive(b"".join([*records[:at], records[at][:100] + b"\7" + records[at][101:], *records[at + 1 :]]))


@pytest.mark.parametrize("seed", range(3))
def test_a_match_that_is_cut_or_damaged_anywhere_counts_once(seed):
    match, other = (random_match(RULES[seed], each, actions=130) for each in (seed, seed + 10))
    rng = random.Random(seed)
    copies = {number: told for number, copy in enumerate(spoiled_copies(match, rng)) if (told := story(copy))}
    assert len(copies) > 25
    for whole in (write_mat(match), sgf_text(match), archive(b"".join(match_records(match)))):
        stories = [*copies.items(), ("whole", story(whole)), ("other", story(write_mat(other)))]
        rng.shuffle(stories)
        found = originals(dict(stories))
        (fullest,) = {"whole", *copies} - set(found)
        assert set(found.values()) == {fullest} and "other" not in found
        assert dict(stories)[fullest].fullness == story(whole).fullness


@pytest.mark.parametrize("shared", [3, 12, 90])
def test_a_fragment_does_not_join_two_matches_that_begin_alike(shared):
    fragment = random_match(Rules(7), seed=1, actions=shared)
    stories = {"fragment": story_of(fragment)}
    for seed in (1, 2):
        match, rng = Match.from_dict(fragment.to_dict()), random.Random(seed)
        for _ in range(12):
            act_at_random(match, rng)
        stories[seed] = story_of(match)
    for order in permutations(stories):
        assert list(originals({key: stories[key] for key in order})) == ["fragment"]


def test_the_same_dice_played_another_way_are_another_match():
    match = random_match(Rules(7), seed=0, actions=100)
    while match.undo().kind != "play":
        pass
    variants = []
    for play in match.situation.position.plays(match.situation.dice)[:2]:
        match.play(play)
        variants.append(story_of(match))
        match.undo()
    assert len(variants) == 2 and originals(dict(enumerate(variants))) == {}


OPENING = "  1) 31: 8/5 6/5"
SHORT_MATCHES = {
    "given up": one_game(f"{OPENING}\n      Wins 1 point", 1),
    "by the other": one_game(f"{OPENING}\n{' ' * 34}Wins 1 point", 1),
    "a turn later": one_game(f"{OPENING}                 42: 8/4 6/4\n      Wins 1 point", 1),
    "other starter": one_game(f"  1) {' ' * 28}31: 8/5 6/5\n{' ' * 34}Wins 1 point", 1),
    "other player": one_game(f"{OPENING}\n      Wins 1 point", 1).replace("Bob", "Cyd"),
    "other length": one_game(f"{OPENING}\n      Wins 1 point", 3),
    "other score": one_game(f"{OPENING}\n      Wins 1 point", 3, score=(0, 1)),
    "won at once": one_game(f"{OPENING}\n      Wins 3 points", 3).replace("Bob", "Dee"),
    "won later": one_game(f"{OPENING}\n      Wins 1 point\n Game 2\n{OPENING}", 3).replace("Bob", "Dee"),
    "on Monday": one_game(f"{OPENING}\n      Wins 1 point", 5, '; [Date "2024.05.13"]'),
    "on Tuesday": one_game(f"{OPENING}\n      Wins 1 point", 5, '; [Date "2024.05.14"]'),
}


def test_short_matches_that_go_alike_stay_apart():
    assert originals({name: story(text) for name, text in SHORT_MATCHES.items()}) == {}


def test_one_game_that_was_saved_alone_is_of_its_match():
    head, _, second, _ = CLUB_TEXT.split(" Game")
    assert originals({"game": story(f"{head} Game{second}"), "match": story(CLUB_TEXT)}) == {"game": "match"}


def test_an_illegal_first_play_hides_neither_a_copy_nor_another_match():
    slip = edited("31: 8/5 6/5", "31: 8/4 6/5")
    stories = {"slip": slip, "repaired": CLUB_TEXT, "other": edited("64: 24/18 18/14", "63: 24/18 18/15", slip)}
    assert originals({name: story(text) for name, text in stories.items()}) == {"slip": "repaired"}


def test_a_slip_that_looks_legal_and_shows_later_is_still_a_copy():
    whole = write_mat(played_out(Rules(7), seed=1))
    slip = re.sub(r"31: \S+ \S+", "31: 8/5 6/5", whole, count=1)
    assert read(slip).error.line > 1 + slip[: slip.index("31:")].count("\n")
    assert originals({"slip": story(slip), "whole": story(whole)}) == {"slip": "whole"}


def test_names_follow_their_players_into_the_other_seats():
    match = random_match(Rules(7), seed=0, actions=100)
    assert names_as_in(story_of(match), ("A", "B"), story(sgf_text(match))) == ("B", "A")


def test_positions_with_the_same_names_and_score_have_identities_of_their_own():
    now = Situation.from_id("XGID=aa---BD-B---eE---c-e----AA:1:-1:-1:52:1:3:0:7:10")
    positions = (now, now.replace(dice=(6, 1)), now.replace(position=now.position.flipped()))
    assert len({match_identity(Match.from_situation(each)) for each in positions}) == 3
