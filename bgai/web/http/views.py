"""Positions, turns and actions as the API shows them."""

from bgai.game import Action, PartialPlay, Play, Position, Situation
from bgai.game.situation import LEVEL_NAMES
from bgai.rules import CHECKERS
from bgai.web.storage.store import Json

_WORDS = {"take": "Takes", "drop": "Passes", "accept": "Accepts", "reject": "Plays on", "illegal": "Illegal play"}


def checkers_of(position: Position) -> list[list[int]]:
    """For the side on roll and the other, in its own numbering: checkers off, on points 1 to 24, and on the bar."""
    sides = [[max(count, 0) for count in side.points[1:]] for side in (position, position.flipped())]
    return [[CHECKERS - sum(side), *side] for side in sides]


def position_view(situation: Situation) -> Json:
    checkers = checkers_of(situation.position)
    plain = ("dice", "cube", "cube_owner", "has_cube", "doubled", "resignation", "opening", "to_act", "score", "length")
    rules = ("crawford", "jacoby", "beavers", "beavered", "max_cube")
    return {
        "checkers": checkers[::-1] if situation.on_roll else checkers,
        "turn": situation.on_roll,
        "post_crawford": situation.post_crawford and situation.length > 1,  # a 1-point match has no Crawford game
        **{name: getattr(situation, name) for name in (*plain, *rules, "xgid", "gnubg_id")},
    }


def steps_view(play: Play) -> list[list[int]]:
    return [[step.source, step.target, step.die] for step in play.steps]


class _WholeTurn(PartialPlay):
    def graph(self) -> list[list[list[int]]]:
        states, numbers, nodes = [self._state], {self._state: 0}, []
        for state in states:
            node = []
            for step, later in self._continuations(state):
                if later not in numbers:
                    numbers[later] = len(states)
                    states.append(later)
                node.append([step.source, step.target, step.die, numbers[later]])
            nodes.append(node)
        return nodes


def turn_view(situation: Situation) -> list[list[list[int]]] | None:
    """Every way to play the dice. A node lists [from, to, die, next node]; a play runs from node 0 to an empty one."""
    return _WholeTurn(situation.position, situation.dice).graph() if situation.dice else None


def action_view(before: Situation, action: Action) -> Json:
    return {"kind": action.kind, "player": action.player, "dice": action.dice, "text": _action_text(before, action)}


def event_view(before: Situation, action: Action) -> Json:
    """An action with all that it takes to animate it."""
    steps = steps_view(action.play) if action.play else []
    return action_view(before, action) | {"steps": steps, "position": position_view(before)}


def _action_text(before: Situation, action: Action) -> str:
    if action.kind in ("double", "beaver", "raccoon"):
        takes_too = action.kind == "beaver" and before.doubled
        return f"{action.kind.capitalize()}s to {before.cube * (4 if takes_too else 2)}"
    if action.kind in ("resign", "concede"):
        return f"Resigns a {LEVEL_NAMES[action.value]}" if action.kind == "resign" else "Resigns"
    return str(action.play) if action.play else _WORDS.get(action.kind, "")
