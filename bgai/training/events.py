"""A TensorBoard event file. It is written at once, with no thread, so a full disk is an ordinary error."""

import os
import time
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import summary


class Events:
    def __init__(self, folder: Path, first_step: int) -> None:
        self._path = folder / f"events.out.tfevents.{int(time.time())}.{os.getpid()}"
        self._write(file_version="brain.Event:2")
        # Hides what a killed run logged after its last save.
        self._write(step=first_step + 1, session_log=SessionLog(status=SessionLog.START))

    def _write(self, **content: Any) -> None:
        with self._path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **content).SerializeToString())

    def add_scalar(self, tag: str, value: float, step: int) -> None:
        self._write(step=step, summary=summary.scalar(tag, value))

    def add_text(self, tag: str, text: str, step: int) -> None:
        self._write(step=step, summary=summary.text(tag, text))

    def add_interval_charts(self, tags: list[str]) -> None:
        """Draw each of these curves inside its interval, on the Custom Scalars tab."""
        charts = {tag: ["Margin", [tag, f"{tag}_low", f"{tag}_high"]] for tag in tags}
        self._write(summary=summary.custom_scalars({"Strength, with 95% intervals": charts}))
