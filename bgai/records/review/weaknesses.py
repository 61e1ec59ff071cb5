"""Where one player loses equity, over any number of reviewed matches."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np

from bgai.arena.kinds import kinds_of
from bgai.game import Position, Situation
from bgai.records.review.advice import advise
from bgai.records.review.rates import Rate, trend_of
from bgai.records.review.shapes import Decision, Example, GameReview, Topic, WeaknessReport
from bgai.records.review.totals import add_totals, totals_of

CUBE_ERRORS = {"no_double": "missed double", "double": "wrong double", "take": "wrong take", "pass": "wrong pass"}

_OTHER_CHOICE = {"no_double": "double", "double": "no_double", "take": "pass", "pass": "take"}
_ENOUGH_POSITIONS, _ENOUGH_CUBES = 50, 10  # decisions
_EXAMPLES = 3


def topics_of(decisions: Sequence[Decision]) -> list[list[str]]:
    """For each decision its kind of position, and then its kind of cube error if it is one."""
    if not decisions:
        return []
    kinds = kinds_of(np.stack([Position.from_id(each["gnubg_id"]).board for each in decisions]), finer=True)
    errors = (_cube_topic(each) if each["error"] else [] for each in decisions)
    return [[kind, *error] for kind, error in zip(kinds.tolist(), errors, strict=True)]


def _cube_topic(decision: Decision) -> list[str]:
    """The cube error that was made, or else the one that could have been. A beaver is a take."""
    if decision["kind"] == "play":
        return []
    made = "take" if decision["kind"] == "beaver" else decision["kind"]
    return [CUBE_ERRORS[made if decision["error"] else _OTHER_CHOICE[made]]]


class Weaknesses:
    """Is given a player's matches one by one, and keeps only sums and the `worst` decisions."""

    def __init__(self, player: str, worst: int = 10) -> None:
        self._totals, self._most = add_totals([], player), worst
        self._by_date: dict[str | None, Rate] = defaultdict(Rate)
        self._by_topic: dict[str, Rate] = defaultdict(Rate)
        self._lost: dict[str, float] = defaultdict(float)
        self._mistakes: Counter[str] = Counter()
        self._examples: dict[str, list[Example]] = defaultdict(list)
        self._worst: list[Example] = []

    def add(
        self, games: Iterable[GameReview], seat: int, opponent: str = "", date: str | None = None, source: str = ""
    ) -> None:
        """One match, in which the player had that `seat`. `date` is as `match_date` gives it."""
        self._by_date[date].matches += 1
        for game in games:
            own = [decision for decision in game["decisions"] if decision["player"] == seat]
            length = Situation.from_id(own[0]["xgid"]).length if own else 0
            self._totals = add_totals([self._totals, totals_of("", own, length)])
            self._by_date[date].add_game(own, length)
            place = {"source": source, "opponent": opponent, "date": date, "game": game["number"]}
            examples = [
                cast(Example, {**each, **place, "topics": topics})
                for each, topics in zip(own, topics_of(own), strict=True)
            ]
            self._worst = _worst([*self._worst, *(each for each in examples if each["error"])], self._most)
            self._add_by_topic(examples, length)

    def _add_by_topic(self, decisions: list[Example], length: int) -> None:
        groups = defaultdict(list)
        for decision in decisions:
            for topic in (decision["topics"][0], *_cube_topic(decision)):
                groups[topic].append(decision)
        for topic, group in groups.items():
            mistakes = [decision for decision in group if decision["grade"]]
            self._by_topic[topic].add_game(group, length)
            self._lost[topic] += sum(decision["error"] for decision in group)
            self._mistakes[topic] += len(mistakes)
            self._examples[topic] = _worst(self._examples[topic] + mistakes, _EXAMPLES)

    def report(self) -> WeaknessReport:
        """Plain data for JSON."""
        whole = Rate(self._by_date.values())
        seen = [topic for topic, rate in self._by_topic.items() if rate.decisions and topic not in CUBE_ERRORS.values()]
        kinds = sorted((self._topic(topic, _ENOUGH_POSITIONS) for topic in seen), key=lambda row: -row["error"])
        cube = [self._topic(topic, _ENOUGH_CUBES) for topic in CUBE_ERRORS.values()]
        first, advice = advise(whole.pr, kinds, cube)
        return WeaknessReport(
            player=self._totals["name"],
            matches=whole.matches,
            totals=self._totals,
            pr=whole.pr,
            trend=trend_of(self._by_date),
            kinds=kinds,
            cube=cube,
            worst=self._worst,
            study_first=first,
            advice=advice,
        )

    def _topic(self, topic: str, enough: int) -> Topic:
        rate = self._by_topic[topic]
        return Topic(
            topic=topic,
            decisions=rate.decisions,
            mistakes=self._mistakes[topic],
            error=self._lost[topic],
            share=self._lost[topic] / (self._totals["error"] or 1),
            pr=rate.pr,
            enough=rate.decisions >= enough,
            examples=self._examples[topic],
        )


def _worst(decisions: list[Example], most: int) -> list[Example]:
    return sorted(decisions, key=lambda decision: -decision["error"])[:most]
