"""What the terminal game says."""

import re

from bgai.game import Action, Match, Play, Result, Situation
from bgai.game.dice import format_dice
from bgai.game.situation import LEVEL_NAMES
from bgai.rules import BAR
from bgai.text import counted

HELP = """\
Type a play as from/to in the board's numbers:
  24/18 13/11    24/13    bar/22 6/5    8/4(2) 6/2(2)    6/off 5/off

  Enter            roll, make the only legal play, or start the next game
  hint   (h)       the best plays, or the cube decision
  moves  (m)       every legal play; after either list, type a play's number
  undo   (u)       take back your last decision; the dice stay the same
  double (d)       before you roll; answer one with take (t), pass (p) or beaver
  resign           give up a single game; or resign gammon, resign backgammon
  board  (b)       show the board again
  id               the position's GNUbg ID and XGID
  save [FILE]      write the match so far as a .mat file
  quit   (q)       leave; bgai play --resume picks the match up

The play just made is marked: (brackets) where checkers landed, dots where they left."""


def standing(match: Match, human: int) -> str:
    mine, theirs = match.score[human], match.score[1 - human]
    stakes = f"Match to {match.rules.length}" if match.rules.length else "Money play"
    leader = "you lead" if mine > theirs else "bgai leads" if theirs > mine else "tied at"
    return f"{stakes}: {leader} {max(mine, theirs)}-{min(mine, theirs)}."


def _does(player: int, human: int, verb: str) -> str:
    return f"You {verb}" if player == human else f"bgai {verb}{'es' if verb.endswith('s') else 's'}"


def narrate(before: Situation, action: Action, human: int) -> str:
    def does(verb: str) -> str:
        return _does(action.player, human, verb)

    if play := action.play:
        rolls = f"{does('roll')} {format_dice(play.dice)}"
        if not play.steps:
            return f"{rolls} and cannot move."
        if action.player == human:
            return f"You play {play}."
        return f"{rolls} and plays {play}, which is {_turned(play)} on your board."
    return {
        "double": f"{does('redouble' if before.owns_cube else 'double')} to {2 * before.cube}.",
        "take": f"{does('take')}.",
        "drop": f"{does('pass')}.",
        "beaver": f"{does('beaver')}: the cube is at {4 * before.cube}.",
        "raccoon": f"{does('raccoon')}: the cube is at {2 * before.cube}.",
        "resign": f"{does('offer')} to resign a {LEVEL_NAMES.get(action.value)}.",
        "accept": f"{does('accept')}.",
        "reject": f"{does('decline')}.",
    }.get(action.kind, "")


def _turned(play: Play) -> str:
    """In the other player's numbering."""
    return re.sub(r"(?<![(\d])\d+", lambda point: str(BAR - int(point[0])), str(play))


def game_over(result: Result, human: int) -> str:
    prize = f"a {LEVEL_NAMES[result.level]} and " if result.level > 1 else ""
    return f"{_does(result.winner, human, 'win')} {prize}{counted(result.points, 'point')}."


def match_over(match: Match, human: int) -> str:
    winner = human if match.winner == human else 1 - human
    return f"{_does(winner, human, 'win')} the match, {match.score[winner]}-{match.score[1 - winner]}."
