"""Finds the records that are copies of one match: whole, cut short, damaged, or of only some of its games."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from bgai.game import Game, Match, Position, Situation
from bgai.records.identity import FEWEST_TELLING, folded_name, shown_name
from bgai.rules import BAR

Key = TypeVar("Key")

_FEWEST_TELLING_ROLLS = 4  # which two matches share by chance about once in 100,000
_OPENING_ROLLS = 3  # by which a game is looked up
_ANY_ROLL = "r"
_ANSWERS = ("take", "drop", "beaver")


class GameStory(NamedTuple):
    """`words` has one word for the start, and one for each turn and each answer to a double.

    A turn is `r`, the dice and the board after it. What is in doubt is left off the end of its word.
    """

    starter: int
    score: list[int]  # the starter's first
    words: str
    starter_won: bool | None  # None if it is unfinished


class Story(NamedTuple):
    """What copies of a match have in common, in any format and from either seat. It is plain JSON."""

    names: list[str]
    length: int
    date: str | None
    is_over: bool
    games: list[GameStory]
    fullness: list[int]  # how much it tells, and then its other merits: the greater is the better copy

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> "Story":
        story = cls(*fields)
        return story._replace(games=[GameStory(*game) for game in story.games])


def story_of(match: Match, date: str | None = None, damaged: bool = False) -> Story:
    """`damaged` says that the record cannot be true from some point in its last game."""
    dice_tell = sum(bool(action.play) for game in match.games for action in game.actions) >= _FEWEST_TELLING_ROLLS
    games = [
        _game_story(game, damaged and game is match.games[-1], dice_tell)
        for game in match.games
        if game.result or any(action.kind != "roll" for action in game.actions)
    ]
    told = sum(len(game.words.split()) + (game.starter_won is not None) for game in games)
    illegal = sum(action.kind == "illegal" for game in match.games for action in game.actions)
    names = [re.sub("[ :,]", "", folded_name(shown_name(match.names, player))) for player in (0, 1)]
    fullness = [told, match.situation.doubled, not damaged, -illegal, match.is_over, not match.rules.length]
    return Story(names, match.rules.length, date, match.is_over and not damaged, games, fullness)


def position_story(situation: Situation) -> Story:
    """Only the very same position, with its dice, cube and score, is a copy of one."""
    game = GameStory(situation.on_roll, [], f"{situation.xgid};", None)
    return Story(["", ""], situation.length, None, False, [game], [0])


def _game_story(game: Game, damaged: bool, dice_tell: bool) -> GameStory:
    start = game.start
    steps = [
        (action.kind, action.dice, action.play)
        for now, action in game.walk()
        if action.kind in _ANSWERS or (action.kind in ("play", "illegal") and not is_closed_out(now.position))
    ]
    # A slip in a record may look legal and show only turns later, so the dice alone speak for such a game.
    has_slip = damaged or any(kind == "illegal" for kind, _, _ in steps)
    boards_hold = not (has_slip and dice_tell)
    words = [f"s{_mark(start.position)}" + ("" if start.cube_owner is None else str(start.cube))]
    for kind, dice, play in steps:
        if play and dice:
            words.append(f"{_ANY_ROLL}{dice[0]}{dice[1]}{_mark(play.after) if boards_hold else ''}")
        elif kind == "illegal":
            words.append(_ANY_ROLL)
            boards_hold = False
        else:
            words.append(kind)
    score = [start.score[start.on_roll], start.score[1 - start.on_roll]]
    starter_won = game.result.winner == start.on_roll if game.result else None
    return GameStory(start.on_roll, score, " ".join(words), starter_won)


def is_closed_out(position: Position) -> bool:
    """At a real board such a player does not roll, so records differ on his turn."""
    points = position.points
    return points[BAR] > 0 and max(points[BAR - 6 : BAR]) <= -2


def _mark(position: Position) -> str:
    return f"{zlib.crc32(position.board.tobytes()):08x}"


def originals(stories: Mapping[Key, Story]) -> dict[Key, Key]:
    """For each copy, the fullest record of its match. Of equally full ones, that is the first.

    A copy stands for nothing, so a fragment that fits two different matches does not join them.
    """
    found: dict[Key, Key] = {}
    kept: list[Key] = []
    by_opening: dict[str | None, list[Key]] = defaultdict(list)
    for key in sorted(stories, key=lambda key: stories[key].fullness, reverse=True):
        story = stories[key]
        if not story.games:
            continue
        opening = _opening(story.games[0])
        candidates = chain(by_opening[opening], by_opening[None]) if opening else kept
        original = next((other for other in candidates if same_match(stories[other], story)), None)
        if original is not None:
            found[key] = original
            continue
        kept.append(key)
        for opening in {_opening(game) for game in story.games}:
            by_opening[opening].append(key)
    return found


def _opening(game: GameStory) -> str | None:
    """The first dice, if they are all known."""
    rolls = [word[1:3] for word in game.words.split(maxsplit=_OPENING_ROLLS + 1)[1 : _OPENING_ROLLS + 1]]
    return "".join(rolls) if len(rolls) == _OPENING_ROLLS and all(rolls) else None


def same_match(whole: Story, part: Story) -> bool:
    """Whether the games of `part` are among those of `whole`."""
    return next(_places(whole, part), None) is not None


def names_as_in(part: Story, names: Sequence[str], whole: Story) -> tuple[str, str]:
    """The `names` that a copy has, in the order of the seats of the whole."""
    swapped = next(_places(whole, part)).starter != part.games[0].starter
    return names[swapped], names[not swapped]


def _places(whole: Story, part: Story) -> Iterator[GameStory]:
    """The games of `whole` at which `part` can begin."""
    shorter, longer = sorted((whole.length, part.length))
    as_galaxy_has_it = shorter == 0 and longer % 2 == 0  # it writes money play as a match of even length
    if not part.games or (shorter != longer and not as_galaxy_has_it):
        return
    last = len(whole.games) - len(part.games)
    for index in range(last if part.is_over else 0, last + 1):
        if index >= 0 and whole.games[index].score == part.games[0].score:
            pairs = list(zip(whole.games[index:], part.games, strict=False))
            if all(_same_game(*pair) for pair in pairs) and (_is_telling(part) or _same_people(whole, part, pairs)):
                yield whole.games[index]


def _same_game(one: GameStory, other: GameStory) -> bool:
    first, second = one.words.split(), other.words.split()
    if len(first) != len(second) and (one if len(first) < len(second) else other).starter_won is not None:
        return False
    return all(a.startswith(b) or b.startswith(a) for a, b in zip(first, second, strict=False))


def _is_telling(story: Story) -> bool:
    return sum(game.words.count(f" {_ANY_ROLL}") for game in story.games) >= FEWEST_TELLING


def _same_people(whole: Story, part: Story, pairs: list[tuple[GameStory, GameStory]]) -> bool:
    """Two short matches may well go the same way, so their names, winners and dates must agree too."""
    swapped = pairs[0][0].starter != pairs[0][1].starter
    return (
        whole.names == (part.names[::-1] if swapped else part.names)
        and len({whole.date, part.date} - {None}) < 2
        and all({one.starter_won, other.starter_won} != {True, False} for one, other in pairs)
    )
