"""Plays a transcript through the rules."""

from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from itertools import pairwise

from bgai.errors import InputError
from bgai.game import Action, Game, Match, Position, Rules, Situation
from bgai.game.dice import as_dice, format_dice
from bgai.game.errors import IllegalPlayError
from bgai.game.notation.text import read_play
from bgai.game.steps import move_checker
from bgai.records.copies import is_closed_out
from bgai.records.formats.endings import PointsWon, gain, settle
from bgai.records.formats.transcript import Entry, GameText, Kind, Note, RecordError, Transcript
from bgai.records.identity import shown_name
from bgai.records.review.shapes import PlacedVerdict, XgVerdict

_MOST_WARNINGS = 50
_PROOF_OF_NACKGAMMON = 12  # actions that fit it beyond the first that does not fit backgammon
_REDOUBLES = (Kind.DOUBLE, Kind.BEAVER, Kind.RACCOON)


@dataclass(frozen=True)
class Record:
    """A match as read from a file. If `error` is set, `match` holds the games before the damaged one."""

    match: Match
    tags: dict[str, str]
    warnings: tuple[Note, ...] = ()
    error: Note | None = None
    partial: Match | None = None  # `match` and the damaged game too, as far as it makes sense
    verdicts: tuple[PlacedVerdict, ...] = ()  # eXtreme Gammon's, where the file holds its analysis
    position: Situation | None = None  # if the file is of one position; `match` then starts there
    position_verdict: XgVerdict | None = None


def replay(transcript: Transcript) -> Record:
    attempt = _Replay(transcript)
    if not attempt.is_legal and transcript.start is None:
        other = _Replay(replace(transcript, start=Position.nackgammon()))
        if other.is_legal or other.legal_actions >= attempt.legal_actions + _PROOF_OF_NACKGAMMON:
            note = Note(1, "read as nackgammon: the file does not say so, but its plays fit only that start")
            transcript = replace(transcript, start=Position.nackgammon(), warnings=[note, *transcript.warnings])
            attempt = other
    if transcript.jacoby is None and attempt.shows_jacoby:
        attempt = _Replay(replace(transcript, jacoby=True))
    error = attempt.error
    notes = [note for note in transcript.warnings + attempt.warnings if not error or note.line <= error.line]
    notes.sort(key=lambda note: note.line)
    if len(notes) > _MOST_WARNINGS:
        notes[_MOST_WARNINGS:] = [Note(notes[_MOST_WARNINGS].line, f"and {len(notes) - _MOST_WARNINGS} more warnings")]
    match = attempt.match
    position = match.games[0].situation if transcript.is_position and match.games else None
    verdicts = tuple(attempt.verdicts)
    return Record(
        match, transcript.tags, tuple(notes), error, attempt.partial, verdicts, position, transcript.position_verdict
    )


def _rules(transcript: Transcript) -> Rules:
    has_cube = transcript.max_cube > 1
    money = has_cube and not transcript.length
    games = [game.entries for game in transcript.games if game.entries]
    beavered = any(one.kind in _REDOUBLES and two.kind in _REDOUBLES for game in games for one, two in pairwise(game))
    try:
        return Rules(
            length=transcript.length,
            cube=has_cube,
            crawford=transcript.crawford_rule,
            jacoby=money and bool(transcript.jacoby),
            beavers=money and (transcript.beavers or beavered),
            max_cube=transcript.max_cube if has_cube else Rules.max_cube,
            start=transcript.start or Position.start(),
        )
    except InputError as error:
        raise RecordError(1, str(error)) from None


class _Replay:
    def __init__(self, transcript: Transcript) -> None:
        self.match = Match(_rules(transcript), transcript.names)
        self.warnings: list[Note] = []
        self.error: Note | None = None
        self.partial: Match | None = None
        self.verdicts: list[PlacedVerdict] = []
        self.is_legal = True
        self.legal_actions = 0  # before the first that is not
        self.shows_jacoby = False
        self._is_position = transcript.is_position
        games = transcript.games
        for index, text in enumerate(games):
            self._stood: tuple[Note, int] | None = None  # the game's first unmarked illegal play, and its step
            try:
                self._play_game(text, games[index + 1].score if index + 1 < len(games) else None)
            except RecordError as error:
                self.is_legal = False
                self.error = self._blame(error.note, text)
                if any(game.actions for game in self.match.games[index:]):
                    self.partial = copy(self.match)
                self.match.games = self.match.games[:index]
                return

    def _blame(self, error: Note, text: GameText) -> Note:
        """An illegal play after which the game cannot go on did not stand: it is a slip of the record."""
        if self._stood is None or error == text.fault:
            return error
        slip, step = self._stood
        while len(self.match.games[-1].actions) > step:
            self.match.undo()
        self.warnings = [note for note in self.warnings if note.line < slip.line]
        return Note(slip.line, f"{slip.message}. It cannot have stood, going by {error}")

    def _name(self, player: int) -> str:
        return shown_name(self.match.names, player)

    def _play_game(self, text: GameText, next_score: PointsWon | None) -> None:
        if text.fault and not text.entries:
            raise RecordError(text.fault.line, text.fault.message)
        score = self._starting_score(text)
        try:
            self._start(text, score)
        except InputError as error:
            raise RecordError(text.line, str(error)) from None
        actions = self.match.games[-1].actions
        for entry in text.entries[self.match.situation.doubled :]:  # a double that is on offer has its cell too
            known = len(actions)
            is_last = entry is text.entries[-1]
            self._play_entry(entry, is_last, is_cut_off=is_last and not text.result and next_score is None)
            self.legal_actions += (len(actions) - known) * self.is_legal
            for step in range(known, len(actions)):
                if verdict := entry.verdicts.get(actions[step].kind):
                    self.verdicts.append({**verdict, "game": len(self.match.games), "step": step})
        if text.fault:
            raise RecordError(text.fault.line, text.fault.message)
        self.warnings += settle(self.match, text, next_score)
        self.shows_jacoby |= _shows_jacoby(self.match.games[-1], text)

    def _starting_score(self, text: GameText) -> PointsWon:
        """The score line is believed, as the players went by it, unless it cannot be true."""
        match = self.match
        if not match.games:
            return text.score or (0, 0)
        stated = None if text.score == (0, 0) else text.score  # some writers never count
        if stated in (None, match.score) and match.is_over:
            raise RecordError(text.line, "a game starts here, but the match is already over")
        if stated is None or stated == match.score:
            return match.score
        result, scored = match.games[-1].result, gain(match.games[-1].start.score, stated)
        if result and scored and scored[0] != result.winner:
            claimed, winner = self._name(scored[0]), self._name(result.winner)
            raise RecordError(
                text.line, f"the score makes {claimed} the winner of the game before, but {winner} won it"
            )
        counted = "-".join(map(str, match.score))
        self.warnings.append(Note(text.line, f"the games so far make the score {counted}; going on with the file's"))
        return stated

    def _start(self, text: GameText, score: PointsWon) -> None:
        match = self.match
        doubles = [entry for entry in text.entries if entry.kind is Kind.DOUBLE]
        # A file that begins at match point does not say whether the Crawford game has been played.
        crawford = False if text.crawford is None and doubles and not match.games else text.crawford
        match.start_game((text.entries[0].player or 0) if text.entries else 0, score, crawford)
        start = match.games[-1].start
        if text.resumes and (setup := text.start):
            start = setup.replace(score=start.score)
        elif setup := text.start:
            rolls_first = not text.entries or text.entries[0].kind is Kind.ROLL
            on_roll = start.on_roll if text.entries else setup.on_roll
            start = start.replace(
                position=setup.position if on_roll == setup.on_roll else setup.position.flipped(),
                on_roll=on_roll,
                cube=setup.cube,
                cube_owner=setup.cube_owner,
                opening=rolls_first and setup.position == match.rules.start,
            )
        elif not match.rules.length and doubles and doubles[0].cube in (4, 8, 16, 32, 64):
            start = start.replace(cube=(doubles[0].cube or 0) // 2)  # automatic doubles
        match.games.pop()
        match.start_game_at(start)

    def _play_entry(self, entry: Entry, is_last: bool, is_cut_off: bool) -> None:
        game = self.match.games[-1]
        if game.result:
            if entry.kind is Kind.ROLL and not entry.play and not entry.marked_illegal:
                return  # dice thrown after the end harm nothing
            raise RecordError(entry.line, f"play goes on after {self._name(game.result.winner)} has won the game")
        if entry.kind is Kind.TAKE and game.actions and game.actions[-1].kind in ("beaver", "raccoon"):
            return
        self._pass_over_closed_board(entry)
        player = self.match.to_act ^ (game.raccooned and entry.kind is not Kind.ROLL)
        if entry.player not in (None, player):
            missing = "answer to the double" if game.situation.doubled else "turn"
            raise RecordError(entry.line, f"{self._name(player)}'s {missing} is missing")
        try:
            if entry.kind is Kind.ROLL:
                self._play_roll(entry, is_last)
            else:
                self._play_cube(entry)
        except InputError as error:
            note = Note(entry.line, f"{self._name(player)}: {error}")
            if is_cut_off or not isinstance(error, IllegalPlayError) or not self._let_stand(entry, note):
                raise RecordError(note.line, note.message) from None

    def _let_stand(self, entry: Entry, note: Note) -> bool:
        """At a real board, an illegal play stands if nobody objects. False if the checkers cannot move as written."""
        step = len(self.match.games[-1].actions)
        with suppress(InputError):
            self.match.play_illegal(_after_illegal_play(self.match.situation.position, entry))
            self.warnings.append(Note(note.line, f"{note.message}. The play stands, and is not judged"))
            self._stood = self._stood or (note, step)
            self.is_legal = False
            return True
        return False

    def _pass_over_closed_board(self, entry: Entry) -> None:
        """At a real board, a player who is closed out does not roll, and a transcript leaves the cell blank."""
        now = self.match.situation
        moves_on = entry.player == 1 - now.on_roll or (entry.player is None and bool(entry.play))
        if moves_on and not now.doubled and is_closed_out(now.position):
            self.match.roll((2, 1))
            self.match.play(now.position.flipped())

    def _play_roll(self, entry: Entry, is_last: bool) -> None:
        match, dice = self.match, as_dice(entry.dice or ())
        position = match.situation.position
        if match.situation.dice != dice:  # a game may resume after the roll
            match.roll(dice)
        if entry.marked_illegal:
            match.play_illegal(_after_illegal_play(position, entry))
            self.warnings.append(Note(entry.line, "the play is marked as illegal: it stands, and is not judged"))
        elif entry.board_after:
            match.play(Position.from_board(entry.board_after))
        elif entry.play:
            match.play(position.parse_play(entry.play, dice, any_route=True))
        elif self._is_position:
            return  # its roll is the question, even one that cannot be played
        elif not (play := position.plays(dice)[0]).steps:
            match.play(play)
        elif not is_last:
            claim = "no play is written" if entry.play is None else 'the file says "Cannot Move"'
            raise IllegalPlayError(f"{claim} for {format_dice(dice)}, but a checker can move (for example {play})")

    def _play_cube(self, entry: Entry) -> None:
        match, now = self.match, self.match.situation
        if match.games[-1].raccooned:
            match.apply(Action("drop" if entry.kind is Kind.DROP else "beaver", 1 - now.on_roll), dead_ok=True)
        elif entry.kind is Kind.TAKE:
            match.take()
        elif entry.kind is Kind.DROP:
            match.drop()
        elif now.beavered or entry.kind is Kind.RACCOON:  # gnubg calls each of the three a double, or a beaver
            match.raccoon()
        elif now.doubled or entry.kind is Kind.BEAVER:
            match.beaver()
        else:
            match.double(dead_ok=True)
            if entry.cube not in (None, 2 * now.cube):
                self.warnings.append(Note(entry.line, f"the cube goes to {2 * now.cube} here, not to {entry.cube}"))


def _after_illegal_play(position: Position, entry: Entry) -> Position:
    """The board that the file gives, or else the moves made as written, whatever the dice."""
    if entry.board_after:
        return Position.from_board(entry.board_after)
    points = position.points
    for source, target in read_play(entry.play).readings[0] if entry.play else []:
        if points[source] < 1 or (target and points[target] < -1):
            raise InputError(f"even an illegal play cannot move {source}/{target} here")
        points = move_checker(points, source, target)
    return Position.from_board(points).flipped()


def _shows_jacoby(game: Game, text: GameText) -> bool:
    """Whether a gammon with the cube in the middle was paid as a single game."""
    now, result = game.situation, game.result
    unturned = not now.length and now.has_cube and now.cube_owner is None
    return bool(unturned and result and result.level > 1 and text.result and text.result.points == now.cube)
