"""The rules that stand in for the experts."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.services.labels import rule_editor, rule_preview, rules
from taskbook.services.labels.rule_editor import TypedRule
from taskbook.web.context import Db
from taskbook.web.forms import Sent
from taskbook.web.page import Labelling, needs_inputs

router = APIRouter(prefix="/books/{slug}/label")


class RulesForm(BaseModel):
    when: list[str] = []
    then: list[str] = []
    save: Sent = False

    @property
    def typed(self) -> list[TypedRule]:
        """The lines that are not blank."""
        lines = zip(self.when, self.then, strict=False)
        return [TypedRule(when, then) for when, then in lines if when or then]


@router.get("/rules")
@router.post("/rules")
@needs_inputs
def edit_rules(page: Labelling, db: Db, target: str = "") -> Response:
    """Show a target's rules. A post previews those typed, or with "save" puts them in force."""
    chosen = page.target(target)
    form = page.form.read(RulesForm)
    typed = form.typed if page.form else rule_editor.in_force(page.book, chosen)
    trials = []
    preview = None
    with page.showing_refusal():
        if form.save:
            with db.write() as tx:
                rules.save(tx, page.user, page.book, chosen, rule_editor.parse(chosen, typed))
            return page.redirect("edit_rules", "The rules are saved.", target=target or None)
        with db.read() as tx:
            trials = rule_editor.try_out(tx, page.book, chosen, typed)
            preview = rule_preview.preview(tx, page.book, chosen, rule_editor.parse(chosen, typed))
    with db.read() as tx:
        editor = rule_editor.view(tx, page.book, chosen, typed, trials, preview)
    return page.render("labels/rules.html", editor=editor)
