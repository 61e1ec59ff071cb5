"""What makes a situation fit to be asked about."""

from bgai.game import Situation
from bgai.game.playable import check_playable


def running(situation: Situation) -> Situation:
    check_playable(situation.position.board[None])
    return situation


def without_offers(situation: Situation) -> Situation:
    """The same checkers, dice, cube and score, on an ordinary turn."""
    return running(situation).replace(doubled=False, beavered=False, resignation=0, resigner=None, opening=False)
