"""What no link leads to until something has happened, or needs more typed than the crawl knows."""

from uuid import uuid4

from sqlalchemy import select

from benchmarks.sweep.markup import Markup
from taskbook.tables import Import, Label, Record, RecordStatus, SavedView, Verdict, WaitingFact
from tests.support.site import words

BOOK = "/books/soil"


def run(story):
    errands = (in_the_table, facts, results, disputes, questions, subjects, people, tools, copy)
    for errand in errands:
        errand(story)


def get(story, *paths):
    for path in paths:
        with story.meter.step(story.routes.name_of("GET", path.partition("?")[0])):
            page = story.admin.get(path)
        assert page.is_success, (path, words(page))
    return page


def press(story, page, ending, **typed):
    """Post the first form on a page whose address ends so."""
    posts = (post for form in Markup(page).forms for post in form.posts())
    address, fields = next(post for post in posts if post[0].partition("?")[0].endswith(ending))
    fields.pop("csrf", None)
    return story.post(address, fields | typed)


def in_the_table(story):
    table = f"{BOOK}/records"
    get(story, f"{table}/count?column=p0&test=at least&value=0")
    story.post(f"{table}/views?search=good", {"name": "Good"})
    story.post(f"{table}/views/{max(story.site.rows(SavedView.id))}/delete")
    editor = get(story, f"{table}/{story.uuids()[1]}/cell?key=p0")
    press(story, editor, "/cell", **{"value:p0": "3"})
    firsts = sorted(row[0] for row in story.shape.numbers)
    high = f"column=p0&test=at least&value={firsts[-len(firsts) // 20]}"  # A twentieth of them.
    high += "&column=sample&test=contains&value=S"  # Not those of the undone import.
    for status, shown in (("withdrawn", "all"), ("active", "withdrawn")):
        matching = story.admin.get(f"{table}/count?{high}&show={shown}").json()["count"]
        fields = {"status": status, "matching": matching}
        story.post(f"{table}?{high}&show={shown}", fields, title=f"all that match {status}")


def facts(story):
    has_fact = select(Verdict).filter_by(record_id=Record.id, source="fact").exists()
    record = f"{BOOK}/records/{story.uuids(has_fact, Record.status == RecordStatus.ACTIVE)[2]}"
    page = press(story, story.admin.get(record), "/facts", **{"value:y": "7"})
    press(story, press(story, page, "/facts/take-back"), "/facts/undo")
    get(story, f"{record}/subject")


def results(story):
    """Those that came for no record."""
    waiting = f"{BOOK}/records/results"
    first, second, *_ = sorted(story.site.rows(WaitingFact.id))
    press(story, get(story, f"{waiting}/{first}"), "/edit", reference="X-renamed")
    press(story, get(story, f"{waiting}/{second}"), f"{second}/discard")


def disputes(story):
    made = [{"id": str(uuid4()), "version": 1, "values": story.shape.case} for _ in range(3)]
    story.api.call("POST", "/records", {"records": made})
    story.book.set_policy(quorum=2)
    story.meter.await_jobs()
    for name, grade in (("third expert", "good"), ("fourth expert", "poor")):
        votes = [{"record": each["id"], "target": "grade", "value": grade} for each in made]
        story.book.member(name).call("POST", "/labels", {"labels": votes})
    ruling = {"record": made[0]["id"], "target": "grade", "value": "good"}
    story.call("POST", "/rulings", ruling)
    story.call("DELETE", f"/records/{made[0]['id']}/labels/{max(story.site.rows(Label.id))}")
    story.api.call("POST", "/rulings", ruling | {"record": made[1]["id"]})
    form = get(story, f"{BOOK}/label/{made[1]['id']}/ruling?target=grade")
    press(story, form, "/ruling", **{"ruling:grade": "poor"})
    story.call("DELETE", "/members/fourth expert")
    part = story.post(f"{BOOK}/label/parts", {"expert": "third expert", "since": "2020-01-01"})
    press(story, part, "/take-back")


def questions(story):
    case = {f"value:{key}": "1.5" for key in story.shape.keys}
    asked = story.post(f"{BOOK}/ask/questions", case | {"submission": uuid4()})
    press(story, press(story, asked, "/remarks", comment="From the upper plot."), "/withdraw")


def subjects(story):
    register = f"{BOOK}/records/subjects"
    story.post(f"{register}/merge", {"name": "Plot 3", "into": "Plot 4"})
    story.post(f"{register}/unmerge", {"name": "Plot 3"})
    story.post(f"{register}/from-records")
    story.post(f"{register}/upload", file=story.shape.plots())
    press(story, get(story, f"{register}/import"), "/import")


def people(story):
    story.post(f"{BOOK}/settings/members", {"user": "third expert", "role": "viewer"})
    story.post(f"{BOOK}/terminals/collect", {"name": "Second Collect"})
    get(story, f"{BOOK}/terminals/this-browser")
    made = story.api.call("POST", "/terminals", {"name": "East field"})
    terminal = story.routes.follow(story.site.api(made["token"], BOOK))
    story.call("POST", "/contact/copies", {"records": story.uuids()[:500]}, client=terminal)
    story.post(f"{BOOK}/terminals/{made['id']}/revoke")


def tools(story):
    case = {f"value:{key}": "1.5" for key in story.shape.keys}
    get(story, f"{BOOK}/records/map", f"{BOOK}/rework", f"{BOOK}/ask/fuzzy", "/manual")
    story.post(f"{BOOK}/ask/fuzzy", case)
    story.post(f"{BOOK}/ask/ranking", case)
    story.call("GET", "/goal")
    story.call("POST", "/runs")
    story.post(f"{BOOK}/training")
    with story.meter.step("GET /metrics"):
        story.routes.follow(story.site.api(story.site.admin_token)).get(f"{story.site.url}/metrics")


def copy(story):
    naming = {"title": "Next year", "slug": "next", "with_records": "on"}
    story.post(f"{BOOK}/settings/book/copy", naming)
    story.post(f"/imports/{max(story.site.rows(Import.id))}/cancel")
