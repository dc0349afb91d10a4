"""The bands that put an answer in words."""

from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.services.answers import wording
from taskbook.services.answers.wording import TypedBand
from taskbook.spec.bands import MAX_BANDS
from taskbook.web import guards
from taskbook.web.context import Db
from taskbook.web.forms import Boxes, Upload, on_refusal
from taskbook.web.page import Managing

router = APIRouter(prefix="/books/{slug}")


class WordingForm(BaseModel):
    """Each attribute is one column of the form, by the number of the row."""

    places: Annotated[dict[str, str], Boxes("place-")]
    names: Annotated[dict[str, str], Boxes("name-")]
    advice: Annotated[dict[str, str], Boxes("advice-")]
    # By the row and the language, as in "0-es-MX".
    translated_names: Annotated[dict[str, str], Boxes("names-")]
    translated_advice: Annotated[dict[str, str], Boxes("advices-")]
    kept_media: Annotated[dict[str, str], Boxes("media-")]
    files: Annotated[dict[str, Upload], Boxes("file-")]

    @property
    def rows(self) -> list[TypedBand]:
        return [
            TypedBand(
                place=self.places.get(row, ""),
                name=self.names.get(row, ""),
                advice=self.advice.get(row, ""),
                names=_by_language(self.translated_names, row),
                advices=_by_language(self.translated_advice, row),
                kept_media=self.kept_media.get(row, ""),
                new_media=self.files[row].data if row in self.files else None,
            )
            for row in map(str, range(MAX_BANDS))
        ]


def _by_language(boxes: dict[str, str], row: str) -> dict[str, str]:
    prefix = f"{row}-"
    return {
        name.removeprefix(prefix): text for name, text in boxes.items() if name.startswith(prefix)
    }


@router.get("/ask/wording")
def wording_form(page: Managing, db: Db, target: str = "") -> Response:
    with db.read() as tx:
        view = wording.of_target(tx, page.book, page.target(target))
    return page.render("answers/wording.html", view=view)


@router.post("/ask/wording", max_body_size=guards.MAX_UPLOAD_BYTES)
@on_refusal(wording_form)
def save_wording(page: Managing, db: Db, target: str = "") -> Response:
    form = page.form.read(WordingForm)
    with db.write() as tx:
        wording.save(tx, page.user, page.book, page.target(target), form.rows)
    return page.redirect("wording_form", "The wording is saved.", target=target or None)
