"""What `taskbook train` says on standard error while it waits."""

from rich.status import Status

from taskbook.cli.common import console, say
from taskbook.messages import Message
from taskbook.model.report import Progress


class ProgressLine:
    """One line that keeps changing on a terminal. In a log, it is a line for each stage."""

    def __init__(self, run_id: int, status: Status) -> None:
        self._run_id = run_id
        self._status = status
        self._stage: Message | None = None

    def show(self, progress: Progress) -> None:
        line = f"Run {self._run_id}: {progress.stage}."
        if progress.seconds_left is not None:
            seconds = max(progress.seconds_left, 1)
            line += f" {progress.share_done:.0%} done, roughly {seconds:,.0f} s left."
        if console.is_terminal:
            self._status.update(line)
        elif progress.stage != self._stage:
            say(line)
        self._stage = progress.stage
