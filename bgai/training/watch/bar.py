"""The progress bar."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from tqdm import tqdm


class Bar:
    """A screen that has gone away, as after a dropped ssh, must not keep a run from saving."""

    def __init__(self, done: float, notes: Iterable[str] = (), *, hidden: bool = False) -> None:
        self._bar = None
        if hidden:  # even a disabled tqdm makes a semaphore, which a worker that is killed would leak
            return
        with suppress(OSError):
            for note in notes:
                print(note, file=sys.stderr)
            self._bar = tqdm(
                total=1.0,
                initial=done,
                bar_format="{percentage:3.0f}%|{bar}| {remaining} left, {desc}",
                mininterval=0.25 if sys.stderr.isatty() else 20,
                miniters=0,
                smoothing=0.02,
                dynamic_ncols=True,
                desc="starting",
            )

    def show(self, done: float, words: list[str]) -> None:
        if self._bar is not None:
            with suppress(OSError):
                self._bar.set_description_str(", ".join(words), refresh=False)
                self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            with suppress(OSError):
                self._bar.close()


def strength_words(strength: dict[str, Any]) -> list[str]:
    if not strength:
        return []
    return [f"PR {strength['pr']['mean']:.1f}", f"{strength['opponents']['greedy']['win_rate']['mean']:.0%} v greedy"]
