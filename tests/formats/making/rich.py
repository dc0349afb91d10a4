"""The rich fixture: seven books that have been lived in, left with work of every kind undone."""

import json
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from taskbook.db import Database
from taskbook.settings import Settings
from tests.formats import owner
from tests.formats.making import (
    internals,
    kiln,
    observing,
    orchard,
    phone,
    quotes,
    scouting,
    sheets,
    sorting,
)
from tests.formats.making.story import Story
from tests.support.commands import Command
from tests.support.site import Site

# Long past, so that whatever can expire has done so before any test opens the fixture.
START = datetime(2024, 3, 4, 9, tzinfo=UTC)
CASES = {"orchard": orchard.CASES, "kiln": kiln.CASES, "lab": sheets.LAB_CASES}


def write(data, folder):
    # The folder of backups is only named, by the backup that fails.
    settings = Settings(
        data=data, database_url=None, webhooks_private=True, backups=Path("/mnt/backups")
    )
    with (
        internals.starting_at(START) as calendar,
        closing(Database.open(settings)) as db,
        closing(Site(db)) as site,
    ):
        story, taskbook = Story(site, calendar), Command(settings, data)
        expected = live_in(story, folder)
        expected |= observing.everything(story, CASES) | {"forecast": owner.forecast(taskbook)}
        internals.copy_database(db, folder)
        expected["files"] = observing.write_model_files(db, expected["files"], folder)
        expected["afterwards"] = go_on(story, expected, folder)
    text = json.dumps(expected, ensure_ascii=False, indent=0)
    (folder / "expected.json").write_text(f"{text}\n", encoding="utf-8")


def neglect_a_survey(story):
    """Raise the alerts of a growing backlog and a silent terminal."""
    book = story.site.create_book(slug="survey", title="Survey")
    terminal = book.terminal('Van "2"')
    for _ in range(36):
        story.enter(terminal, {"ph": round(story.random.uniform(4, 9), 1)})
        story.calendar.skip(hours=6)
    story.tick()
    story.post("/books/survey/progress/alerts")
    story.calendar.skip(days=4)


def live_in(story, folder):
    """Make the history, and return the tokens and names that the tests need."""
    neglect_a_survey(story)

    firing = kiln.Kiln(story)
    ensemble = firing.grow()
    classic = firing.hold_runs_back()
    firing.fail_runs()
    firing.decay()
    internals.send_alerts(story.db, 503)

    lab = sheets.Lab(story)
    story.train(lab.book)
    lab.import_more()
    series = sheets.sound_the_wells(story)

    scouting.scout(story)
    sorting.let_the_model_take_over(story)

    plots = orchard.Orchard(story)
    plots.judge_plots(40)
    plots.enter_every_kind_of_value()
    plots.disagree()
    plots.curate()
    revoked = plots.revoke_a_terminal()
    erased = plots.erase_a_subject()  # This drops the experts' weights, so it comes early.
    plots.publish_second_version()
    plots.write_rules()
    plots.word_the_answers()
    story.train(plots.book)
    plots.ask_the_experts()
    vote = plots.leave_a_vote_open()
    terminal = phone.write(plots, folder)
    story.keep(plots.book, *({"id": record} for record in terminal["records"][:2]))

    lab.leave_uploads()
    internals.fail_backup(story.db)
    story.tick()
    analyses = observing.analyses(story)

    queued = firing.leave_a_run_queued()
    lab.leave_a_file_unread()
    story.post("/status/backups")
    story.browser.read("/books/orchard/records/health")  # This asks for an analysis.
    return {
        "tokens": {
            "admin": story.api.token,
            "terminal": plots.terminal.token,
            "revoked": revoked,
            "webhook": firing.secret,
        },
        "erased": erased,
        "vote": vote,
        "terminal": terminal,
        "imports": story.imports,
        "files": {"ensemble": ensemble, "classic": classic, "series": series},
        "waiting result": sheets.WAITING_RESULT,
        "queued run": queued,
        "analyses": analyses,
    }


def go_on(story, expected, folder):
    """Use the server after it has been copied, and return what each step led to."""
    story.calendar.skip(hours=1)
    webhook_bodies = internals.send_alerts(story.db, 200)
    verdicts = story.vote(**expected["vote"])
    assert "grade" in verdicts, "The experts' weights must break the tie."

    before = story.count_records("orchard")
    rescued = story.load_rescue_file(folder / "rescue.json")
    added = story.count_records("orchard") - before

    story.confirm_import(story.imports["unconfirmed.csv"])
    internals.do_jobs(story.db)
    uploads = [f"/imports/{story.imports[name]}" for name in ("unconfirmed.csv", "unread.csv")]
    return {
        "webhook bodies": webhook_bodies,
        "verdicts": verdicts,
        "rescued": rescued,
        "records added": added,
        "arrivals": story.arrivals(expected["terminal"]["records"]),
        "pages": quotes.of_pages(story.browser, uploads),
        "lab": story.download("/books/lab/export?plain=true"),
        "answers by run": observing.answers_by_run(story, CASES),
    }
