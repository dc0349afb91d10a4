"""Turning the model's takeover on and off, and sending a kept record to the experts."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from taskbook.services.runs import handover
from taskbook.spec.policy import AuditPercent
from taskbook.web.context import Db
from taskbook.web.forms import on_refusal
from taskbook.web.page import Labelling, Managing
from taskbook.web.pages.insights.takeover import show_takeover

router = APIRouter(prefix="/books/{slug}")


class AuditForm(BaseModel):
    audit_percent: AuditPercent


class SwitchForm(AuditForm):
    failures: Annotated[int, Field(ge=0)]


@router.post("/progress/takeover/on")
@on_refusal(show_takeover)
def turn_takeover_on(page: Managing, db: Db) -> Response:
    form = page.form.read(SwitchForm)
    is_running = handover.turn_on(db, page.visit, form.audit_percent, form.failures)
    if not is_running:
        return page.redirect("show_takeover", "The model could not take over. The reason is below.")
    return page.redirect(
        "show_takeover", f"The model takes over, with {form.audit_percent}% audited."
    )


@router.post("/progress/takeover/audit")
@on_refusal(show_takeover)
def set_audit_share(page: Managing, db: Db) -> Response:
    form = page.form.read(AuditForm)
    with db.write() as tx:
        handover.set_audit(tx, page.visit, form.audit_percent)
    return page.redirect("show_takeover", "The share to audit is saved. It holds for new records.")


@router.post("/progress/takeover/off")
def turn_takeover_off(page: Managing, db: Db) -> Response:
    with db.write() as tx:
        handover.turn_off(tx, page.visit)
    return page.redirect("show_takeover", "The experts get every record again.")


@router.post("/records/{uuid}/to-experts")
def send_to_experts(uuid: UUID, page: Labelling, db: Db) -> Response:
    with db.write() as tx:
        handover.send_to_experts(tx, page.visit, uuid)
    return page.redirect("show_record", "The record is in the experts' queue.", uuid=uuid)
