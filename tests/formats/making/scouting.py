"""The scouting book: an imported XLSForm, its register, and what Collect has sent."""

from tests.support.site import Book
from tests.support.xlsforms import choices, import_form, row, xlsform
from tests.transfer.collect.support import Phone

SURVEY = [
    row("text", "plot"),
    row("select_one_from_file villages.csv", "village"),
    row("integer", "checked", required="yes"),
    row("integer", "affected", constraint=". <= ${checked}", constraint_message="Too many."),
    row("begin_repeat", "plants"),
    row("decimal", "height"),
    row("end_repeat"),
    row("select_one severity", "severity"),
]
VILLAGES = b"name,label\nmill,Mill End\nford,Long Ford\n"
SUBJECTS = "/books/scouting/records/subjects"
FLAGGED = "/books/scouting/records/flagged"


def scout(story):
    """Leave one record that counts, and one that is flagged."""
    import_form(
        story.db,
        "scouting",
        xlsform(SURVEY, choices("severity", "low", "high"), version="1"),
        {"villages.csv": VILLAGES},
        targets={"severity": []},
        inputs=["checked", "affected"],
        subject="plot",
    )
    book = Book(story.site, "scouting")
    for name, village in (("P-1", "mill"), ("P-2", "ford")):
        subject = {"name": name, "display_name": f"Plot {name}", "value:village": village}
        story.post(f"{SUBJECTS}/new", subject)
    story.post(f"{SUBJECTS}/phones", {"names": "true", "fixed_values": "on"})

    phone = Phone(book, "Collect")
    sound = phone.enter(_answers("P-1", "mill", affected=3))
    flagged = phone.enter(_answers("P-2", "ford", affected=30), status=202)
    story.keep(book, sound, flagged)
    story.photos.append(f"{book.path}/records/{flagged['id']}/sent.xml")


def _answers(plot, village, affected):
    return (
        f"<plot>{plot}</plot><village>{village}</village>"
        f"<checked>20</checked><affected>{affected}</affected>"
        "<plants><height>31.5</height></plants><plants><height>28</height></plants>"
        "<severity>low</severity>"
    )
