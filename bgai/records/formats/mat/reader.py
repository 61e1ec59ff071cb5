"""Reads Jellyfish .mat text, in any writer's dialect, into a transcript."""

import re
from dataclasses import dataclass, field, replace

from bgai.errors import InputError
from bgai.game import Position, Situation
from bgai.records.formats.mat.cells import CLOSING_WORDS, RowCell, read_entry, split_cells
from bgai.records.formats.mat.layout import Layout, Row
from bgai.records.formats.transcript import (
    SECOND_MATCH,
    SET_BY_HAND,
    Claim,
    GameText,
    Note,
    RecordError,
    Transcript,
    cited,
    may_be_galaxy_money,
)
from bgai.records.identity import folded_name

_LONGEST_LINE = 500
_MOST_TAGS = 100

_TAG = re.compile(r'[;#\s]*+\[([^"\]]*+)"(.*)"\s*+\]')
_GAME = re.compile(r"\W*+game\s*+(?:#|no\.?)?\s*+\d++\b(?!\s*point).*", re.I)
_SET_POSITION = re.compile(r"[;#\s]*+set\s+pos\s*=\s*([-a-o]{26})\s*(?:/\s*(-?\d))?.*", re.I)
_RESUMED = re.compile(r"[;#\s]*+starts\s+at\s+(XGID=\S+)(\s+with\s+the\s+opening\s+roll)?", re.I)
_ROW_NUMBER = re.compile(r"\s*\d{1,5}\s*[).]")
_LENGTH = r"(\d{1,6})\s*+-?\s*+(?:point|pt)s?\.?\s+match|match\s+(?:to|length)\W*(\d{1,6})(?:\s+points?)?"
_MONEY = r"(?:money|unlimited)(?:\s+(?:game|session|match|play))?"
_LENGTH_LINE = re.compile(rf"\W*+(?:{_LENGTH}|{_MONEY})\W*+", re.I)
_LENGTH_MENTION = re.compile(_LENGTH, re.I)
_LEFT_SCORE = re.compile(r":\s*(\d{1,9})(\s+|$)")
_RATING = re.compile(r"\s*,\s*\d+(?:[.,]\d+)?(?:/\d+)?$")
_MOVE = re.compile(r"\d/\d")
_CUBE_LIMITS = {str(2**power): 2**power for power in range(16)}
_OFF = ("off", "no", "false", "0")


@dataclass
class _Draft:
    """A game whose cells have no players yet."""

    game: GameText
    rows: list[Row] = field(default_factory=list)
    swapped: bool = False


def read_mat(text: str) -> Transcript | None:
    """None if the text is no match."""
    return _MatReader().read(text)


def _score_line(text: str) -> tuple[tuple[str, str], tuple[int, int]] | None:
    """The names and scores in `Ann : 0   Bob : 2`. A name may be empty, or hold spaces, digits and colons."""
    before, colon, right = text.rpartition(":")
    splits = list(_LEFT_SCORE.finditer(before))
    if not (colon and splits and re.fullmatch(r"\s*\d{1,9}\s*", right)):
        return None
    split = max(splits, key=lambda found: len(found[2]))
    first, second = (" ".join(name.split()) for name in (before[: split.start()], before[split.end() :]))
    return (first, second), (int(split[1]), int(right))


def _rows_in(line: str) -> list[str]:
    """Backgammon Galaxy can leave out the line break before a row. That row is moved back to its columns."""
    first = re.match(r"\s*(\d+)\)", line)
    joint = first and re.compile(rf"(?<=\s)({first[1]}|{int(first[1]) + 1})\)(?=\s)").search(line, first.end())
    return [line[: joint.start()].rstrip(), f"{joint[1]:>3}){line[joint.end() :]}"] if joint else [line]


def _drop_dummy_plays(transcript: Transcript) -> None:
    """DailyGammon opens a game of nackgammon with a turn that nobody had, whose "illegal play" sets the board."""
    start = Position.nackgammon()
    for game in transcript.games:
        while game.entries and not game.start and game.entries[0].board_after == start.points:
            dummy, *game.entries = game.entries
            transcript.start = start
            if game.entries and game.entries[0].player is None and dummy.player is not None:
                game.entries[0] = replace(game.entries[0], player=1 - dummy.player)


def _length_in(found: re.Match[str]) -> int:
    return int(found[1] or found[2] or 0)


class _MatReader:
    def __init__(self) -> None:
        self.transcript = Transcript()
        self.drafts: list[_Draft] = []
        self.names: tuple[str, str] | None = None
        self.length: int | None = None
        self.mentioned_length: int | None = None
        self.repeated_length: int | None = None  # its line, until the next score line
        self.has_rows = False
        self.has_game_line = False

    def read(self, text: str) -> Transcript | None:
        for number, line in enumerate(text.split("\n"), 1):
            if line and not line.isspace():
                try:
                    self._read_line(line.rstrip().expandtabs(), number)
                except RecordError as error:
                    self._stop(error.note)
                    break
        drafts = [draft for draft in self.drafts if draft.rows or draft.game.fault or draft.game.start]
        if not self._is_match(drafts):
            return None
        layout = Layout((row for draft in drafts for row in draft.rows), "\t" in text)
        for draft in drafts:
            layout.assign(draft.rows)
            self.transcript.games.append(_finish(draft))
            if draft.game.fault:
                break
        self._settle_rules()
        if may_be_galaxy_money(self._tag("site") or "", self.transcript) and len(drafts) == 1:
            advice = 'read as a match, but Galaxy writes money play so too: for that, make it "0 point match"'
            self.transcript.warnings.append(Note(1, advice))
        _drop_dummy_plays(self.transcript)
        return self.transcript

    def _is_match(self, drafts: list[_Draft]) -> bool:
        """A time of day or an ID can pass for a score line, and a sentence for a cell. A match shows more."""
        has_rolls = any(cell.word == "roll" for draft in drafts for row in draft.rows for cell in row.cells)
        has_heading = self.has_game_line or self.length is not None
        return has_rolls or bool(self.length or (has_heading and (self.names or drafts or self.transcript.tags)))

    def _stop(self, fault: Note) -> None:
        if not self.drafts:
            raise RecordError(fault.line, fault.message)
        self.drafts[-1].game.fault = fault

    def _read_line(self, line: str, number: int) -> None:
        is_comment = line.lstrip().startswith((";", "#", "//"))
        if len(line) > _LONGEST_LINE:
            if self.drafts and not is_comment:
                raise RecordError(number, f"the line is {len(line)} characters long, too long for a row of moves")
            return
        draft = self.drafts[-1] if self.drafts else None
        awaits_score = draft is not None and not draft.rows and draft.game.score is None
        row_number = _ROW_NUMBER.match(line)
        if tag := _TAG.fullmatch(line):
            self._read_tag(" ".join(tag[1].split()), tag[2].strip(), number)
        elif draft and (setting := _SET_POSITION.fullmatch(line)):
            self._read_position(draft, setting[1], int(setting[2] or 0), number)
        elif draft and not draft.rows and (resumed := _RESUMED.fullmatch(line)):
            self._read_resumed(draft, resumed[1], bool(resumed[2]), number)
        elif (awaits_score or not (is_comment or row_number)) and (header := _score_line(line)):
            self._read_header(*header, number)
        elif is_comment:
            self._note_mention(line)
        elif _GAME.fullmatch(line):
            self._start_game(number)
            self.has_game_line = True
        elif length := _LENGTH_LINE.fullmatch(line):
            self._read_length(_length_in(length), number)
        elif draft is None:
            self._note_mention(line)
        elif row_number:
            for row in _rows_in(line):
                self._read_row(draft, row, row.index(row_number[0][-1]) + 1, number)
        else:
            self._read_unnumbered(draft, line, number)

    def _start_game(self, number: int) -> None:
        if self.drafts and not self.drafts[-1].rows and not self.drafts[-1].game.start:
            self.drafts.pop()
        self.drafts.append(_Draft(GameText(number)))

    def _read_tag(self, key: str, value: str, number: int) -> None:
        variation = re.sub(r"\W", "", value.lower()) if key.lower() in ("variation", "variant") else ""
        if variation == "nackgammon":
            self.transcript.start = Position.nackgammon()
        elif key.lower() == "variation" and variation not in ("", "backgammon", "standard"):
            raise RecordError(number, f"this is {cited(value)}; only standard backgammon and nackgammon are supported")
        if not self.has_rows and len(self.transcript.tags) < _MOST_TAGS:
            self.transcript.tags[key] = value

    def _read_position(self, draft: _Draft, checkers: str, cube: int, number: int) -> None:
        """XG's way to start from a position. Capitals are the left player's, and so is a cube with a minus."""
        if draft.rows and draft.rows[-1].cells[-1].word in CLOSING_WORDS:
            self.transcript.warnings.append(Note(number, "ignored a position that is set after the game's result"))
            return
        if draft.rows:
            self.transcript.warnings.append(Note(number, SET_BY_HAND))
            draft = _Draft(GameText(number, draft.game.score), swapped=draft.swapped)
            self.drafts.append(draft)
        try:
            position = Position.from_id(f"XGID={checkers}:0:0:1:00:0:0:0:0:10")
        except InputError as error:
            raise RecordError(number, str(error)) from None
        owner = int(cube > 0) ^ draft.swapped if cube else None
        draft.game.start = Situation(position, on_roll=int(draft.swapped), cube=2 ** abs(cube), cube_owner=owner)

    def _read_resumed(self, draft: _Draft, xgid: str, opening: bool, number: int) -> None:
        """bgai's own line, which adds what XG's leaves out."""
        try:
            draft.game.start, draft.game.resumes = Situation.from_id(xgid).replace(opening=opening), True
        except InputError as error:
            raise RecordError(number, str(error)) from None

    def _read_length(self, length: int, number: int) -> None:
        if not self.has_rows:
            self.length = length
        elif self.drafts[-1].rows and (self.length or length):
            self._start_game(number)
            raise RecordError(number, SECOND_MATCH)
        elif self.drafts[-1].rows:
            self.repeated_length = number  # some writers head every game of a session with it

    def _note_mention(self, line: str) -> None:
        if not self.has_rows and (found := _LENGTH_MENTION.search(line)):
            self.mentioned_length = _length_in(found)

    def _read_header(self, names: tuple[str, str], score: tuple[int, int], number: int) -> None:
        if not self.drafts or self.drafts[-1].rows:
            self._start_game(number)
        draft = self.drafts[-1]
        tagged = self._tagged_names()
        first, second = (name if name in tagged else _RATING.sub("", name) for name in names)
        if self.names is None or not self.has_rows:
            self.names = (first, second)
        others = {folded_name(first), folded_name(second)} != set(map(folded_name, self.names))
        if others and (self.repeated_length or score == (0, 0)):
            raise RecordError(self.repeated_length or number, SECOND_MATCH)
        self.repeated_length = None
        draft.swapped = first != second and (second, first) == self.names
        draft.game.line = number
        draft.game.score = (score[1], score[0]) if draft.swapped else score

    def _read_row(self, draft: _Draft, line: str, start: int, number: int) -> None:
        stray, cells = split_cells(line, start, number)
        if _MOVE.search(stray):
            raise RecordError(number, f"the moves in {cited(stray)} have no roll before them")
        if any(letter.isalnum() for letter in stray):
            self.transcript.warnings.append(Note(number, f"ignored {cited(stray)}, which is no roll or cube action"))
        self._add(draft, Row(True, cells))

    def _read_unnumbered(self, draft: _Draft, line: str, number: int) -> None:
        stray, cells = split_cells(line, 0, number)
        names = [name.casefold() for name in self.names or ()]
        speaker = " ".join(stray.rstrip(":").split()).casefold()
        if not cells or (draft.rows and draft.rows[-1].cells[-1].word == "wins" and cells[0].word != "roll"):
            return
        if not stray:
            self._add(draft, Row(False, cells))
        elif speaker in names and cells[0].word in CLOSING_WORDS:
            cells[0].player = names.index(speaker) ^ draft.swapped
            self._add(draft, Row(False, cells[:1]))
        elif _MOVE.search(line) and any(cell.word == "roll" for cell in cells):
            self._read_row(draft, line, 0, number)
        elif draft.rows:
            self.transcript.warnings.append(Note(number, f"ignored {cited(line)}, which does not begin as a row does"))

    def _add(self, draft: _Draft, row: Row) -> None:
        if row.cells:
            draft.rows.append(row)
            self.has_rows = True

    def _tag(self, *keys: str) -> str | None:
        values = (value for key, value in self.transcript.tags.items() if key.lower().replace(" ", "") in keys)
        return next(values, None)

    def _tagged_names(self) -> tuple[str, str]:
        return self._tag("player1") or "", self._tag("player2") or ""

    def _settle_rules(self) -> None:
        transcript = self.transcript
        transcript.names = self.names or self._tagged_names()
        tagged = self._tag("matchlength", "length") or ""
        lengths = (self.length, int(tagged) if re.fullmatch(r"\d{1,6}", tagged) else None, self.mentioned_length)
        transcript.length = next((length for length in lengths if length is not None), 0)
        if lengths == (None, None, None):
            transcript.warnings.insert(0, Note(1, 'no line such as "7 point match" was found: read as money play'))
        transcript.crawford_rule = (self._tag("crawford") or "on").lower() not in _OFF
        jacoby = self._tag("jacoby")
        transcript.jacoby = None if jacoby is None else jacoby.lower() not in _OFF
        transcript.beavers = (self._tag("beaver", "beavers") or "off").lower() not in _OFF
        transcript.max_cube = _CUBE_LIMITS.get(self._tag("cubelimit") or "", transcript.max_cube)


def _finish(draft: _Draft) -> GameText:
    """Turn the cells, now that they have their players, into entries and a result."""
    game = draft.game
    closing: list[RowCell] = []
    for cell, numbered in ((each, row.numbered) for row in draft.rows for each in row.cells):
        if cell.player is not None:
            cell.player ^= draft.swapped
        if cell.word in CLOSING_WORDS:
            if cell.word == "loses" and not numbered:
                cell.player = None  # Galaxy puts it in the winner's column there
            closing.append(cell)
        elif closing and closing[-1].word == "resigns" and cell.word in ("take", "drop"):
            if cell.word == "drop":
                closing.pop()  # the resignation was turned down
        elif any(earlier.word == "wins" for earlier in closing):
            game.fault = Note(cell.line, f"{cited(cell.text)} comes after the game's result")
            break
        else:
            closing.clear()
            try:
                game.entries.append(read_entry(cell))
            except RecordError as error:
                game.fault = error.note
                break
    game.result = _result(closing)
    return game


def _result(closing: list[RowCell]) -> Claim | None:
    if not closing:
        return None
    closing = sorted(closing, key=lambda cell: CLOSING_WORDS.index(cell.word))
    winners = (cell.player ^ (cell.word != "wins") for cell in closing if cell.player is not None)
    points = (cell.number for cell in closing if cell.number is not None)
    return Claim(closing[0].line, next(winners, None), next(points, None), "match" in closing[0].text.lower())
