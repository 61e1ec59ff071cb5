"""Where reviews go: the terminal or JSON, the page, the cards and a player's sums. None of them is kept whole."""

import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO

from bgai.cli.analyze.summary import show_review, show_totals, show_weaknesses
from bgai.cli.common import print_json
from bgai.cli.destinations import Destination, Purpose
from bgai.errors import InputError
from bgai.records import Weaknesses
from bgai.records.formats.replay import Record
from bgai.records.identity import folded_name, match_date
from bgai.records.report.cards import CARDS_HEADER, cards
from bgai.records.report.page import PAGE_END, match_section, page_start
from bgai.records.review.shapes import Review
from bgai.text import plain_text

PAGE = Purpose(
    rb'<!doctype html>\s+<html lang="en"><head>[^\n]*Content-Security-Policy[^\n]*<title>[^<]* \xc2\xb7 bgai</title>',
    replaceable=True,
)
CARDS = Purpose(
    rb'(#[^\n]*\n)*#columns:Front,Back,Tags,GUID\s+(#[^\n]*\n)*(\Z|.*,"bgai-[0-9a-f]{16}"\s*\Z)', replaceable=True
)
_NAMES_SHOWN = 12


class Outputs(ExitStack):
    def __init__(
        self,
        names: Sequence[str],
        worst: int,
        page: Destination | None,
        deck: Destination | None,
        as_json: bool,
        boards: int | None,
    ) -> None:
        super().__init__()
        self.as_json, self._boards, self._page, self._deck = as_json, boards, page, deck
        self._aliases, self._worst = {folded_name(name): name for name in names}, worst
        self._weaknesses: Weaknesses | None = None  # from the player's first match on
        self._others: Counter[str] = Counter()
        self._heads: list[Review] = []
        self._files = 0
        self._sections, self._cards = self._spool(), self._spool(CARDS_HEADER)

    def expect(self, files: int) -> None:
        self._files = files
        if self._boards is None and (files > 1 or self._page):
            self._boards = 0

    def is_players(self, names: Sequence[str]) -> bool:
        return self._seat(names) is not None

    def wants(self, record: Record) -> bool:
        """Other people's matches are not worth the time, except to a program that expects a line for each file."""
        if not self._aliases or self.is_players(record.match.names):
            return True
        self._others.update(filter(None, record.match.names))
        return self.as_json or (record.error is not None and not any(record.match.names))

    def add(self, review: Review) -> None:
        seat = self._seat(review["names"])
        if self.as_json:
            print_json(review)
        elif review["games"] and not self._aliases:
            show_review(review, self._boards)
        if "duplicate_of" in review or (self._aliases and seat is None):
            return
        self._heads.append({**review, "games": [{**game, "decisions": []} for game in review["games"][:1]]})
        if self._page:
            _write(self._sections, match_section(review, len(self._heads)))
        if self._deck:
            _write(self._cards, cards(review, seat))
        if seat is not None and review["games"] and "position" not in review:
            self._weaknesses = self._weaknesses or Weaknesses(review["names"][seat], self._worst)
            opponent, date = review["names"][1 - seat], match_date(review["tags"])
            self._weaknesses.add(review["games"], seat, opponent, date, review["file"])

    def finish(self) -> None:
        if self._aliases and not self._weaknesses:
            names = ", ".join(f"{name} ({count})" for name, count in self._others.most_common(_NAMES_SHOWN))
            wanted = " or ".join(self._aliases.values())
            raise InputError(f"no game of {wanted} was found" + (f"; the commonest names are {names}" if names else ""))
        report = self._weaknesses.report() if self._weaknesses else None
        if any(review["games"] for review in self._heads):
            if self._page:
                page = self._spool(page_start(self._heads, report))
                self._sections.seek(0)
                shutil.copyfileobj(self._sections, page)
                _write(page, PAGE_END)
                _save(page, self._page)
            if self._deck:
                _save(self._cards, self._deck)
        if report and self.as_json:
            print_json({"weaknesses": report})
        elif report:
            show_weaknesses(report, self._heads[-1], self._boards or 0)
        elif self._files > 1 and not self.as_json:
            show_totals(self._heads, self._files)

    def _seat(self, names: Sequence[str]) -> int | None:
        return next((seat for seat, name in enumerate(names) if name and folded_name(name) in self._aliases), None)

    def _spool(self, start: str = "") -> IO[bytes]:
        file = self.enter_context(TemporaryFile())  # noqa: SIM115
        _write(file, start)
        return file


def _write(file: IO[bytes], text: str) -> None:
    file.write(text.encode(errors="replace"))


def _save(file: IO[bytes], destination: Destination) -> None:
    destination.write(file)
    print(f"Wrote {plain_text(str(destination.path))}", file=sys.stderr)
