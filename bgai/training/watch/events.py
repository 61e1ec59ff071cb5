"""A run's TensorBoard file: curves, and beside them text, pictures and the settings."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData
from torch.utils.tensorboard import summary

from bgai.arena.curves import EVENT_FILES, Curves
from bgai.game.drawings.picture import PICTURE_SIZE

_FIRST_COLUMNS = ("encoding", "games", "seed", "td_rate", "width")


class Events(Curves):
    def __init__(self, folder: Path, saved_games: int, saved_bytes: Mapping[str, int]) -> None:
        """What a killed run wrote after its last save is cut off, since the resumed run writes it again."""
        for path in folder.glob(EVENT_FILES):
            if path.name in saved_bytes and path.stat().st_size > saved_bytes[path.name]:
                os.truncate(path, saved_bytes[path.name])
        super().__init__(folder)
        self._write(step=saved_games + 1, session_log=SessionLog(status=SessionLog.START))  # for an open TensorBoard

    def lengths(self) -> dict[str, int]:
        """Of each file, once it is safely on the disk."""
        with self.path.open("ab") as file:
            os.fsync(file.fileno())
        return {path.name: path.stat().st_size for path in self.folder.glob(EVENT_FILES)}

    def add_text(self, tag: str, text: str, step: int) -> None:
        self._write(step=step, summary=summary.text(tag, text))

    def add_picture(self, tag: str, png: bytes, step: int) -> None:
        image = Summary.Image(width=PICTURE_SIZE[0], height=PICTURE_SIZE[1], colorspace=3, encoded_image_string=png)
        self._write(step=step, summary=Summary(value=[Summary.Value(tag=tag, image=image)]))

    def add_interval_charts(self, tags: Iterable[str]) -> None:
        """Draw each of these curves inside its interval, on the Custom Scalars tab."""
        charts = {tag: ["Margin", [tag, f"{tag}_low", f"{tag}_high"]] for tag in tags}
        self._write(summary=summary.custom_scalars({"Strength, with 95% intervals": charts}))

    def add_settings(self, settings: Mapping[str, Any], results: Iterable[str]) -> None:
        """A row of the HParams tab, which shows the latest value of each of the curves in `results`."""
        shown = {
            name: json.dumps(value) if isinstance(value, bool | list) else value for name, value in settings.items()
        }
        experiment, start, _ = summary.hparams(shown, dict.fromkeys(results, 0))
        columns = experiment.value[0].metadata.plugin_data
        layout = HParamsPluginData.FromString(columns.content)
        for column in layout.experiment.hparam_infos:
            column.differs = column.name in _FIRST_COLUMNS  # the tab opens with five columns, and prefers these
        columns.content = layout.SerializeToString()
        self._write(summary=experiment)
        self._write(summary=start)
