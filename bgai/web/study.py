"""After the game: reviews, and drills made of their mistakes."""

from datetime import timedelta

from bgai.engine.bot import Bot
from bgai.errors import InputError
from bgai.game import Situation
from bgai.records import join_reviews, review_game
from bgai.records.shapes import REVIEW_VERSION
from bgai.web import tutor
from bgai.web.matches import Matches
from bgai.web.refusals import Missing
from bgai.web.requests import Answer, NewDrill
from bgai.web.store import Json, Store, timestamp
from bgai.web.views import position_view, turn_view

# How long a drill rests after no, one, two and more right answers in a row.
RESTS = [timedelta(minutes=10), *(timedelta(days=days) for days in (1, 3, 7, 21, 60))]


class Study:
    def __init__(self, store: Store, matches: Matches, bot: Bot) -> None:
        self._store, self._matches, self._bot = store, matches, bot

    def review(self, number: int, game: int) -> Json:
        """A game is judged once, and the judgement kept."""
        review = self._store.review(number, game)
        if review is None or review["version"] != REVIEW_VERSION:
            review = self._judge(number, game)
            self._store.add_review(number, game, review)
        decisions = [tutor.illustrated(self._bot, decision) for decision in review["decisions"]]
        return review | {"decisions": decisions, "match_players": self._matches.totals(number)[0]}

    def _judge(self, number: int, game: int) -> Json:
        with self._matches.opened(number) as saved:
            if game > len(saved.match.games):
                raise Missing(f"match {number} has no game {game}")
            if game > saved.closed_games:
                raise InputError(f"game {game} is still being played")
            review = review_game(self._bot, saved.match, game - 1, tutor.PLIES)
            whole = join_reviews(self._bot, saved.match, tutor.PLIES, [review])
        return {**review, "version": whole["version"], "net": whole["net"], "plies": whole["plies"]}

    def add_drill(self, mistake: NewDrill) -> Json:
        situation = mistake.situation()
        tutor.read_choice(situation, mistake.made)
        return self._store.add_drill(situation.xgid, mistake.made, mistake.error)

    def next_drill(self) -> Json:
        """The drill that is due first, even if that is in the future."""
        drills, now = self._store.drills(), timestamp()
        counts = {"total": len(drills), "due": sum(drill["due"] <= now for drill in drills)}
        if not drills:
            return counts | {"drill": None}
        situation = Situation.from_id(drills[0]["position"])
        return counts | {"drill": drills[0] | {"position": position_view(situation), "turn": turn_view(situation)}}

    def answer_drill(self, number: int, answer: Answer) -> Json:
        """Any choice that is not even doubtful is right."""
        drill = self._store.drill(number)
        situation = Situation.from_id(drill["position"])
        advice = tutor.judgement(self._bot, situation, tutor.read_choice(situation, answer.made))
        right = advice["grade"] is None
        streak = drill["streak"] + 1 if right else 0
        due = timestamp(RESTS[min(streak, len(RESTS) - 1)])
        self._store.update_drill(number, answer.version, streak, due)
        return {"right": right, "due": due, "advice": advice}
