"""The review of a match file: its play, and all else that the file says."""

from dataclasses import dataclass
from pathlib import Path

from bgai.engine.bot import Bot
from bgai.engine.effort import Effort
from bgai.game import Situation
from bgai.parallel.workers import Workers
from bgai.records.formats.replay import Record
from bgai.records.review.reviewing import ReviewProgress, add_verdicts, review_match
from bgai.records.review.shapes import PositionReview, Remark, Review, XgVerdict


@dataclass(frozen=True)
class Reviewer:
    bot: Bot
    effort: Effort
    mistakes: Effort | None  # for a second look at them
    met: str | None  # the name of the bot's match equity table, if the user chose one
    workers: Workers[Bot] | None

    def review(self, record: Record, file: Path, duplicate_of: Path | None, progress: ReviewProgress) -> Review:
        review = review_match(self.bot, record.match, self.effort, progress, self.workers, self.mistakes)
        for game in review["games"]:
            add_verdicts(game, record.verdicts)
        review["tags"] = record.tags
        review["warnings"] = [Remark(line=note.line, message=note.message) for note in record.warnings]
        if record.error:
            review["error"] = Remark(line=record.error.line, message=record.error.message)
        if self.met:
            review["met"] = self.met
        if record.position:
            review["position"] = self._position(record.position, record.position_verdict)
        review["file"] = str(file)
        if duplicate_of:
            review["duplicate_of"] = str(duplicate_of)
        return review

    def _position(self, now: Situation, xg: XgVerdict | None) -> PositionReview:
        if now.dice:
            best = str(self.bot.rank_plays(now, self.effort)[0].play) or "Cannot move"
        else:
            best = self.bot.cube_decision(now, self.effort).verdict
        return PositionReview(xgid=now.xgid, best=best, xg=xg)
