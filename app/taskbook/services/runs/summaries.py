"""A run as the API and `taskbook train --json` give it."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel

from taskbook.model.recipe import Recipe
from taskbook.model.report import FollowUp, Progress, Report
from taskbook.services.runs.levels import JudgedCurve
from taskbook.services.runs.runs import UNDER_WAY, progress_of, recipe_of, report_of
from taskbook.tables import Run, RunStatus


class ProgressSummary(BaseModel):
    stage: str  # Its code.
    text: str
    share_done: float
    seconds_left: float | None

    @classmethod
    def of(cls, progress: Progress) -> Self:
        return cls(
            stage=progress.stage.code,
            text=str(progress.stage),
            share_done=progress.share_done,
            seconds_left=progress.seconds_left,
        )


class RunSummary(BaseModel):
    id: int
    number: int  # What pages and alerts call it, within its book.
    status: RunStatus
    records: int
    provisional: bool
    held_out_error: float | None
    curve: JudgedCurve | None
    reason: str
    recipe: Recipe
    estimated_seconds: float | None
    seconds: float | None
    progress: ProgressSummary | None  # Of the run, and then of what is to follow it.
    to_follow: list[FollowUp]
    follow_up_failure: str | None
    warnings: list[str]
    failure: str | None
    created_at: datetime
    ended_at: datetime | None
    model_deleted_at: datetime | None
    # It had learnt from a subject that was erased, or made room for newer runs.
    model_deleted_for: Literal["erasure", "age"] | None

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls.with_report(run, report_of(run))

    @classmethod
    def with_report(cls, run: Run, report: Report | None) -> Self:
        deleted_for: Literal["erasure", "age"] = "age" if run.expired else "erasure"
        score = report.scores.get(run.target) if report else None
        to_follow = report.to_follow if report else []
        is_at_work = run.status in UNDER_WAY or to_follow
        follow_up_failure = report.follow_up_failure if report else None
        return cls(
            id=run.id,
            number=run.number,
            status=run.status,
            records=run.records,
            provisional=run.provisional,
            held_out_error=score.error if score else None,
            curve=JudgedCurve.of(report) if report else None,
            reason=str(run.reason),
            recipe=recipe_of(run),
            estimated_seconds=report.estimate.seconds if report else None,
            seconds=report.seconds if report else None,
            progress=ProgressSummary.of(progress_of(run)) if is_at_work else None,
            to_follow=to_follow,
            follow_up_failure=str(follow_up_failure) if follow_up_failure else None,
            warnings=list(map(str, report.warnings)) if report else [],
            failure=str(run.failure) if run.failure else None,
            created_at=run.created_at,
            ended_at=run.ended_at,
            model_deleted_at=run.model_deleted_at,
            model_deleted_for=deleted_for if run.model_deleted_at else None,
        )
