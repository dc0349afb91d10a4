"""The route of a terminal's contact. Those that arrive together share one commit and one read."""

from fastapi import APIRouter, Request, Response

from taskbook import logs
from taskbook.db import Database
from taskbook.errors import Forbidden, Unavailable
from taskbook.services.transfer import sync
from taskbook.services.transfer.sync import Call, Contact, Heard, News
from taskbook.tables import Terminal
from taskbook.web.api.bodies import PatientRoute
from taskbook.web.api.callers import Entering
from taskbook.web.api.grouping import Grouper
from taskbook.web.session import BrowserSession

# Each may be sent a whole copy of its past records, and all of a group's are in memory at once.
CONTACTS_AT_ONCE = 50

SharedContacts = Grouper[Contact, Heard]

router = APIRouter(
    prefix="/api/v1/books/{slug}",
    tags=["Entry"],
    route_class=PatientRoute,
    strict_content_type=False,
)


def shared_contacts(db: Database) -> SharedContacts:
    """Return a queue that stores what each terminal reports, and gives it its news."""

    def serve(contacts: list[Contact]) -> list[Heard | Exception]:
        outage = None
        try:
            with db.write() as tx:
                sync.note_contacts(tx, contacts)
        except Unavailable as error:
            logs.note_outage(outage := error)
        # Apart from the write, so that gathering the news holds up no other terminal.
        with db.read() as tx:
            heard = sync.news_for(tx, contacts)
        # On a full disk there is still news. But a terminal forgets a sign-out once it is answered.
        return [
            outage if outage and contact.call.signed_out else its_news
            for contact, its_news in zip(contacts, heard, strict=True)
        ]

    return Grouper(serve, CONTACTS_AT_ONCE)


@router.post("/contact")
async def make_contact(call: Call, visit: Entering, request: Request, response: Response) -> News:
    """Report a terminal's state, and get its specs, recent records, send-backs and replies."""
    terminal = visit.actor
    if not isinstance(terminal, Terminal):
        raise Forbidden("Only a terminal makes contact.")
    browser = BrowserSession(request)
    contacts: SharedContacts = request.app.state.contacts
    heard = await contacts.join(Contact(terminal, visit.book, call, browser.device))
    browser.mark_device(response)
    if heard.operator_has_left:
        browser.forget_operator(response)
    return heard.news
