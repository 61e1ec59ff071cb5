"""TensorBoard curves of a run's checkpoints, written without torch."""

import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.event_file_writer import EventFileWriter

from bgai.arena.decisions import Rating
from bgai.arena.results import DuelResult, MatchesResult, log_duel, log_estimate


class Curves:
    """Writes to a new numbered folder under `parent`: TensorBoard would join a second pass onto the first one's end."""

    def __init__(self, parent: Path) -> None:
        taken = [int(path.name) for path in parent.glob("*") if path.name.isdecimal()]
        self.folder = parent / str(max(taken, default=0) + 1)
        self.folder.mkdir(parents=True)
        self._writer = EventFileWriter(str(self.folder))

    def add_scalar(self, tag: str, value: float, step: int) -> None:
        summary = Summary(value=[Summary.Value(tag=tag, simple_value=value)])
        self._writer.add_event(Event(wall_time=time.time(), step=step, summary=summary))

    def add_result(self, name: str, result: DuelResult | MatchesResult, step: int) -> None:
        if isinstance(result, DuelResult):
            log_duel(self, name, result, step)
        else:
            log_estimate(self, f"{name}/win_rate", result.raw, step)
            if result.adjusted:
                log_estimate(self, f"{name}/adjusted_win_rate", result.adjusted, step)
        self._writer.flush()

    def add_rating(self, name: str, rating: Rating, step: int) -> None:
        self.add_scalar(f"{name}/pr", rating.pr, step)
        for kind, part in rating.by_kind.items():
            self.add_scalar(f"{name}/pr_{kind.replace(' ', '_')}", part.pr, step)
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()
