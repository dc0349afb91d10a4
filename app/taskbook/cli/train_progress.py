"""What `taskbook train` says on standard error while it waits."""

import time

from rich.status import Status

from taskbook.cli.common import console, say
from taskbook.messages import Message
from taskbook.messages.photo_reading import EncoderDownloading, PhotosBeingRead
from taskbook.model.report import Progress

SECONDS_BETWEEN_COUNTS = 30


class ProgressLine:
    """One line that keeps changing on a terminal. In a log, it is a line for each stage."""

    def __init__(self, number: int, status: Status) -> None:
        self._number = number
        self._status = status
        self._stage: Message | None = None
        self._said_at = 0.0

    def show(self, progress: Progress) -> None:
        line = f"Run {self._number}: {progress.stage}."
        if progress.seconds_left is not None:
            seconds = max(progress.seconds_left, 1)
            line += f" {progress.share_done:.0%} done, roughly {seconds:,.0f} s left."
        if console.is_terminal:
            self._status.update(line)
        elif self._is_news(progress.stage):
            say(line)
            self._stage = progress.stage
            self._said_at = time.monotonic()

    def _is_news(self, stage: Message) -> bool:
        is_counting = isinstance(stage, EncoderDownloading | PhotosBeingRead)
        if is_counting and type(stage) is type(self._stage):
            return time.monotonic() - self._said_at > SECONDS_BETWEEN_COUNTS
        return stage != self._stage
