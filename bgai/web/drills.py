"""Saved mistakes, asked again at growing intervals."""

from datetime import timedelta

from bgai.engine.bot import Bot
from bgai.game import Situation
from bgai.web.http.requests import DrillAnswer, NewDrill
from bgai.web.http.views import position_view, turn_view
from bgai.web.play import tutor
from bgai.web.storage.store import Json, Store, timestamp

# How long a drill rests after no, one, two and more right answers in a row.
RESTS = [timedelta(minutes=10), *(timedelta(days=days) for days in (1, 3, 7, 21, 60))]


class Drills:
    def __init__(self, store: Store, bot: Bot) -> None:
        self._store, self._bot = store, bot

    def add(self, mistake: NewDrill) -> Json:
        situation = mistake.situation()
        tutor.read_choice(situation, mistake.made)
        return self._store.add_drill(situation.xgid, mistake.made, mistake.error)

    def next(self) -> Json:
        """The drill that is due first, even if that is in the future."""
        drills, now = self._store.drills(), timestamp()
        counts = {"total": len(drills), "due": sum(drill["due"] <= now for drill in drills)}
        return counts | {"drill": self.shown(drills[0]["id"]) if drills else None}

    def shown(self, number: int) -> Json:
        drill = self._store.drill(number)
        situation = Situation.from_id(drill["position"])
        return drill | {"position": position_view(situation), "turn": turn_view(situation)}

    def answer(self, number: int, answer: DrillAnswer) -> Json:
        """Any choice that is not even doubtful is right."""
        drill = self._store.drill(number)
        situation = Situation.from_id(drill["position"])
        advice = tutor.judgement(self._bot, situation, tutor.read_choice(situation, answer.made))
        right = advice["grade"] is None
        streak, due = drill["streak"], drill["due"]
        if not right or due <= timestamp():  # to know an answer before its rest is over proves nothing
            streak = streak + 1 if right else 0
            due = timestamp(RESTS[min(streak, len(RESTS) - 1)])
        self._store.update_drill(number, answer.version, streak, due)
        return {"right": right, "due": due, "advice": advice}
