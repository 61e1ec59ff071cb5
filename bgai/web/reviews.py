"""Reviews of the games of saved matches, and what they add up to for one player."""

from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter

from bgai.engine.bot import Bot
from bgai.errors import InputError
from bgai.records import Weaknesses, add_verdicts, review_game, topics_of
from bgai.records.identity import folded_name
from bgai.records.report.wording import xg_verdict
from bgai.records.review.reviewing import net_name
from bgai.records.review.shapes import REVIEW_VERSION, ReviewedDecision, StoredReview
from bgai.records.review.totals import grade
from bgai.web.play import tutor
from bgai.web.refusals import Missing
from bgai.web.storage.matches import HUMAN, Matches
from bgai.web.storage.store import Json, Store

MOST_MISTAKES = 30  # under each topic of the weaknesses
_OF_A_MISTAKE = ("xgid", "dice", "made", "best", "error", "grade")


class Reviews:
    def __init__(self, store: Store, matches: Matches, bot: Bot) -> None:
        self._store, self._matches, self._bot = store, matches, bot

    def of_game(self, number: int, game: int) -> Json:
        """A game is judged once, and the judgement kept."""
        review = self._kept(number, game)
        if review is None:
            review = self._judge(number, game)
            self._store.add_review(number, game, review)
        add_verdicts(review, self._store.match(number)["details"].get("verdicts", []))
        decisions = [tutor.illustrated(self._bot, decision) | _xg_view(decision) for decision in review["decisions"]]
        players, games = self._matches.totals(number)
        return {**review, "decisions": decisions, "match_players": players, "games_reviewed": len(games)}

    def weaknesses(self, names: Sequence[str]) -> Json:
        """The report on one player's reviewed games, with the worst mistakes under each of its topics."""
        wanted = {folded_name(name) for name in names}
        report = Weaknesses(next(filter(None, names), "You"), worst=0)
        mistakes, unreviewed = [], 0
        for entry in sorted(self._matches.history(), key=itemgetter("date", "id")):
            if entry["same_as"] or (seat := _seat(entry, wanted)) is None:
                continue
            games = [game for number in range(entry["games"]) if (game := self._kept(entry["id"], number + 1))]
            unreviewed += entry["games"] - len(games)
            if games:
                opponent, date = entry["names"][1 - seat], entry["date"][:10] if entry["dated"] else None
                report.add(games, seat, opponent, date, str(entry["id"]))
                mistakes += [each | {"match": entry["id"], "opponent": opponent} for each in _mistakes(games, seat)]
        return {**report.report(), "mistakes": _worst_by_topic(mistakes), "unreviewed": unreviewed}

    def _kept(self, number: int, game: int) -> StoredReview | None:
        review = self._store.review(number, game)
        return review if review and review["version"] == REVIEW_VERSION else None

    def _judge(self, number: int, game: int) -> StoredReview:
        with self._matches.opened(number) as saved:
            if game > len(saved.match.games):
                raise Missing(f"match {number} has no game {game}")
            if game > saved.closed_games:
                raise InputError(f"game {game} is still being played")
            review = review_game(self._bot, saved.match, game - 1, tutor.PLIES)
        return {**review, "version": REVIEW_VERSION, "net": net_name(self._bot), "plies": tutor.PLIES}


def _xg_view(decision: ReviewedDecision) -> Json:
    xg_grade = grade(decision["xg"]["error"]) if "xg" in decision else None
    return {"xg_verdict": xg_verdict(decision), "xg_grade": xg_grade}


def _seat(entry: Json, wanted: set[str]) -> int | None:
    if not entry["imported"]:
        return HUMAN if "" in wanted else None
    return next((seat for seat, name in enumerate(entry["people"]) if name and name in wanted), None)


def _mistakes(games: list[StoredReview], seat: int) -> Iterator[Json]:
    for game in games:
        graded = {n: each for n, each in enumerate(game["decisions"]) if each["grade"] and each["player"] == seat}
        for (index, decision), topics in zip(graded.items(), topics_of(list(graded.values())), strict=True):
            shown = {name: value for name, value in decision.items() if name in _OF_A_MISTAKE}
            yield shown | {"game": game["number"], "index": index, "topics": topics}


def _worst_by_topic(mistakes: list[Json]) -> list[Json]:
    kept, seen = [], Counter[str]()
    for mistake in sorted(mistakes, key=itemgetter("error"), reverse=True):
        seen.update(mistake["topics"])
        if any(seen[topic] <= MOST_MISTAKES for topic in mistake["topics"]):
            kept.append(mistake)
    return kept
