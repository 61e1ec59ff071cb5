"""The shape of a review. All of it is plain JSON.

Equities and errors are cubeful and per unit of the cube; in a match they are on the money scale (EMG).
"""

from typing import Literal, NotRequired, TypedDict, cast

from bgai.engine.search.judgements import Option

REVIEW_VERSION = 1

Grade = Literal["doubtful", "bad", "very bad"]
PlainEstimate = dict[str, float]  # the fields of an `Estimate`: mean, error, low and high
CubeChoice = Literal["no_double", "double", "take", "pass", "beaver"]
# Each choice, and the kind of action that makes it.
CUBE_ACTIONS = {"no_double": "roll", "double": "double", "take": "take", "pass": "drop", "beaver": "beaver"}
CHOICE_OF = {kind: cast(CubeChoice, choice) for choice, kind in CUBE_ACTIONS.items()}


class CubeEquities(TypedDict):
    """From the doubler's side."""

    no_double: float
    double_take: float
    double_pass: float
    verdict: str


class Decision(TypedDict):
    kind: Literal["play"] | CubeChoice
    player: int
    xgid: str
    gnubg_id: str
    dice: list[int] | None
    made: str
    best: str
    error: float
    grade: Grade | None
    counted: bool  # toward PR
    options: list[Option]  # best first
    cube: CubeEquities | None


class XgVerdict(TypedDict):
    """What eXtreme Gammon, by the analysis in its file, thinks of a decision."""

    best: str
    error: float
    level: str  # in XG's words, where 1-ply is the bare net


class PlacedVerdict(XgVerdict):
    game: int  # from 1
    step: int


class ReviewedDecision(Decision):
    """A decision in its place in a game."""

    step: int  # index into the game's actions
    move: int  # its row in a .mat file
    luck: float | None  # of the roll
    chance: float  # player 0's afterwards: of the match, or for money of the game
    xg: NotRequired[XgVerdict]


class Totals(TypedDict):
    name: str
    pr: float | None  # None if no decision counted
    checker_pr: float | None
    cube_pr: float | None
    rating: str | None
    error: float
    checker_error: float
    cube_error: float
    decisions: int
    checker_decisions: int
    cube_decisions: int
    luck: float
    rolls: int
    doubtful: int
    bad: int
    very_bad: int


class GameReview(TypedDict):
    number: int
    winner: int | None
    points: int
    ending: str | None  # "played", "dropped" or "resigned"
    score: list[int]  # before the game
    crawford: bool
    chance: float  # player 0's before the first roll
    players: list[Totals]
    decisions: list[ReviewedDecision]


class StoredReview(GameReview):
    """A game's review as the browser keeps it, with its judge."""

    version: int
    net: str
    plies: int


class Remark(TypedDict):
    line: int
    message: str


class PositionReview(TypedDict):
    xgid: str
    best: str
    xg: XgVerdict | None


class Review(TypedDict):
    version: int
    names: list[str]
    length: int
    score: list[int]
    net: str
    plies: int
    effort: str  # in words, such as "2-ply"
    players: list[Totals]
    games: list[GameReview]
    # The review of a file, from a `Reviewer`, also has these.
    tags: NotRequired[dict[str, str]]
    warnings: NotRequired[list[Remark]]
    error: NotRequired[Remark]
    met: NotRequired[str]  # the match equity table, if one was chosen
    position: NotRequired[PositionReview]  # if the file is of one position
    file: NotRequired[str]
    duplicate_of: NotRequired[str]  # the file of the same match that counts in its place


class Example(ReviewedDecision):
    """A decision, with the match that it is from."""

    source: str
    opponent: str
    date: str | None
    game: int
    topics: list[str]


class Topic(TypedDict):
    """A kind of position, or a kind of cube error."""

    topic: str
    decisions: int  # that count toward PR; for a cube error, those in which it could have been made
    mistakes: int
    error: float
    share: float  # of all the equity lost
    pr: PlainEstimate | None
    enough: bool  # decisions to judge by
    examples: list[Example]  # its worst few mistakes


class Period(TypedDict):
    label: str
    matches: int
    decisions: int
    pr: PlainEstimate | None


class Trend(TypedDict):
    periods: list[Period]
    undated: int  # matches
    change: PlainEstimate | None  # PR in the later half of the dated decisions, less that in the earlier half
    text: str


class WeaknessReport(TypedDict):
    player: str
    matches: int
    totals: Totals
    pr: PlainEstimate | None
    trend: Trend
    kinds: list[Topic]  # the costliest first
    cube: list[Topic]
    worst: list[Example]
    study_first: str | None
    advice: list[str]
