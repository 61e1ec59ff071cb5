"""A match against the bot: the human's action, the tutor's say, the dice, and the bot's reply."""

from collections.abc import Callable

import numpy as np

from bgai.engine.bot import Bot
from bgai.game import Action, ActionError, Match, Position, Rules, Situation
from bgai.web.http.requests import Move, NewMatch
from bgai.web.http.views import event_view
from bgai.web.play import dice, tutor
from bgai.web.play.opponents import LEVELS, Nets
from bgai.web.refusals import Stale
from bgai.web.storage.matches import HUMAN, Matches, Saved
from bgai.web.storage.store import Json


class Referee:
    """The bot is handed the `Match` alone. The seed, and so every roll to come, stays here."""

    def __init__(self, matches: Matches, nets: Nets, new_seed: Callable[[], str]) -> None:
        self._matches, self._nets, self._new_seed = matches, nets, new_seed

    def start(self, wish: NewMatch) -> int:
        self._nets.bot(wish.checkpoint)  # refuses one that is not listed
        net = wish.checkpoint.replace("/", " ") if wish.checkpoint else "bgai"
        names = (f"{net} ({LEVELS[wish.level].name})", wish.name)
        if wish.position:
            start = Situation.from_id(wish.position)
            match = Match.from_situation(start if wish.side == HUMAN else _seats_changed(start), names)
        else:
            layout = Position.nackgammon() if wish.nackgammon else Position.start()
            match = Match(
                Rules(**wish.model_dump(include={"length", "cube", "jacoby", "beavers"}), start=layout), names
            )
        opponent = {"level": wish.level, "checkpoint": wish.checkpoint, "side": wish.side}
        return self._matches.add(match, opponent | {"seed": self._new_seed(), "throws": 0, "ended": False})

    def act(self, number: int, move: Move) -> Json:
        """The match after the move and the bot's reply, with the `events` that led there; or the tutor's objection."""
        with self._matches.opened(number) as saved:
            if move.version != saved.version:
                raise Stale(
                    f"that action is stale or repeated: it is for version {move.version} of the match, "
                    f"which is at version {saved.version}, perhaps through another tab"
                )
            if move.action not in saved.allowed:
                reason = "the match is over" if saved.over else f"the choices are {', '.join(saved.allowed)}"
                raise ActionError(f"cannot {move.action} now: {reason}")
            if move.action == "end":
                saved.details["ended"] = True
                self._matches.save(saved)
                return saved.view() | {"events": []}
            bot = self._nets.bot(saved.details["checkpoint"])
            games, now = saved.match.games, saved.match.situation
            known = 0 if saved.phase == "opening" else len(games[-1].actions)
            if move.action != "continue":
                action = _action(now, move)
                made = tutor.choice_in(now, action)
                if move.tutor and made and (stopped := tutor.objection(self._nets.default, now, made, move.tutor)):
                    return {"stopped": stopped}
                _apply(saved, action)
                self._matches.save(saved)  # the human's turn is safe before the bot starts to think
            if saved.bot_to_act:
                _reply(saved, bot)
                self._matches.save(saved)
            return saved.view() | {"events": [event_view(*pair) for pair in list(games[-1].walk())[known:]]}


def _seats_changed(now: Situation) -> Situation:
    players = {name: getattr(now, name) for name in ("on_roll", "cube_owner", "resigner")}
    return now.replace(score=now.score[::-1], **{name: 1 - seat for name, seat in players.items() if seat is not None})


def _action(now: Situation, move: Move) -> Action:
    if move.action == "play" and now.dice:
        return Action("play", HUMAN, play=now.position.parse_play(move.play, now.dice))
    return Action(move.action, HUMAN, value=move.level if move.action == "resign" else 0)


def _apply(saved: Saved, action: Action) -> None:
    if action.kind != "roll":
        saved.match.apply(action)
    elif saved.phase != "opening":
        saved.match.roll(_throw(saved))
    else:
        while len(set(thrown := _throw(saved))) == 1:
            continue
        saved.match.open(thrown)


def _throw(saved: Saved) -> tuple[int, int]:
    saved.details["throws"] += 1
    return dice.throw(saved.details["seed"], saved.details["throws"] - 1)


def _reply(saved: Saved, bot: Bot) -> None:
    # A weak level's errors follow from the public hash, so they repeat after a crash and say nothing about the dice.
    rng = np.random.default_rng([int(dice.seed_hash(saved.details["seed"]), 16), saved.details["throws"]])
    while saved.bot_to_act:
        _apply(saved, LEVELS[saved.details["level"]].act(bot, saved.match, rng))
