"""Settles how a recorded game ended, from its moves, its `Wins` line and the next game's score."""

from bgai.game import Game, Match
from bgai.records.formats.transcript import Claim, GameText, Note, RecordError
from bgai.records.identity import shown_name
from bgai.text import counted

PointsWon = tuple[int, int]


def gain(before: PointsWon, after: PointsWon | None) -> tuple[int, int] | None:
    """The winner and the points that lead from one score to the other, if one game can."""
    if after is not None:
        for winner in (0, 1):
            if after[winner] > before[winner] and after[1 - winner] == before[1 - winner]:
                return winner, after[winner] - before[winner]
    return None


def settle(match: Match, text: GameText, next_score: PointsWon | None) -> list[Note]:
    """Check the latest game's result, or make it a resignation if the moves left it open. Returns warnings."""
    game = match.games[-1]
    scored = gain(game.start.score, next_score)
    notes = [] if game.result else _concede(match, text, scored)
    claim, result = text.result, game.result
    if claim is None or result is None:
        return notes
    if result.how != "resigned" and claim.winner not in (None, result.winner):
        winner, loser = shown_name(match.names, result.winner), shown_name(match.names, 1 - result.winner)
        cause = f"{loser} passed the double" if result.how == "dropped" else f"{winner} bore off the last checker"
        raise RecordError(claim.line, f"the file makes {loser} the winner of the game, but {cause}")
    if claim.points not in (None, result.points):
        said = counted(claim.points or 0, "point")
        notes.append(Note(claim.line, f"the file says {said}; the game is counted as {result.points}"))
    return notes


def _concede(match: Match, text: GameText, scored: tuple[int, int] | None) -> list[Note]:
    claim = text.result
    if claim is None and scored is None:
        return []
    claim = claim or Claim(text.line)
    notes = []
    winner = scored[0] if scored else claim.winner
    if winner is None:
        winner = _match_winner(match.games[-1], claim)
    if winner is None:
        winner = _likelier_winner(match.games[-1])
        name = shown_name(match.names, winner)
        notes.append(Note(claim.line, f"the layout does not show who won this game; going by the position, {name}"))
    elif claim.winner not in (None, winner):
        notes.append(Note(claim.line, "this line and the next score name different winners; the score is followed"))
    match.concede(1 - winner, _points(match.games[-1], winner, claim, scored[1] if scored else None))
    return notes


def _match_winner(game: Game, claim: Claim) -> int | None:
    """Who can have won "and the match", if only one player can."""
    now = game.situation
    able = [player for player in (0, 1) if now.score[player] + (claim.points or 0) >= now.length]
    return able[0] if claim.ends_match and len(able) == 1 else None


def _likelier_winner(game: Game) -> int:
    own, other = game.situation.position.pips
    return game.situation.on_roll ^ (own > other)


def _points(game: Game, winner: int, claim: Claim, scored: int | None) -> int:
    """A resignation is worth one, two or three times the cube, whatever number its writer put down."""
    now = game.situation
    values = [now.points(level) for level in (1, 2, 3)]
    if scored in values:
        return scored
    said = claim.points or scored or now.cube
    if scored is None and values[-1] < now.length - now.score[winner] <= said <= now.length:
        return said  # the whole match was given up
    return next((value for value in values if value >= said), values[-1])
