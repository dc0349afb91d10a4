"""Records what a server shows through its API, its pages and its downloads."""

import re

from tests.formats import model_files
from tests.formats.making import internals, quotes, scouting

BOOKS = ("orchard", "kiln", "lab", "well", "survey", "scouting", "sorting")
AUDITED = ("run queued", "attempt failed", "backup failed", "import", "erased", "revoked")
BUNDLE_CASES = {
    "ensemble": {"heat": 6.2, "clay": "white"},
    "classic": {"heat": 6.2, "clay": "white"},
    "series": {"quarter −1": -3.0, "quarter −2": -0.5, "season of the window": "2"},
}


def runs_of(story, slug):
    return story.api.read(f"/books/{slug}/runs")["runs"]


def finished_runs(story, slug):
    return [run["id"] for run in runs_of(story, slug) if run["status"] == "finished"]


def everything(story, cases):
    """Return what must be shown again as soon as the database is opened."""
    return {
        "answers": {
            slug: [{"case": case, "answer": story.ask(slug, case)} for case in cases[slug]]
            for slug in cases
        },
        "api": {path: story.api.read(path) for path in api_paths(story)},
        "counts": {slug: counts(story, slug) for slug in BOOKS},
        "downloads": {path: story.download(path) for path in download_paths(story)},
        "photos": {path: story.digest(path) for path in story.photos},
        "lasting alerts": lasting_alerts(story),
        "pages": quotes.of_pages(story.browser, page_paths(story)) | {"/status": status(story)},
    }


def counts(story, slug):
    found = story.api.read(f"/books/{slug}/accumulation")
    return {name: value for name, value in found.items() if name != "forecast"}


def status(story):
    """The rest of that page is about the machine, or names the kinds of job."""
    quoted = quotes.of_page(story.browser, "/status")
    return [text for text in quoted if "failed" in text or "is queued" in text]


def lasting_alerts(story):
    """Return, by page, the alerts whose causes still hold, so that a worker meets them again."""
    lasting = re.compile(r"(?:Reached \d+ usable|The terminal|Run \d+ has decayed|New cases).*?\.")
    paths = [f"/books/{slug}/progress/alerts" for slug in ("kiln", "survey")]
    return {path: lasting.findall(story.browser.read(path)) for path in paths}


def api_paths(story):
    for slug in BOOKS:
        yield from (f"/books/{slug}{part}" for part in ("", "/policy", "/runs"))
        yield from (f"/books/{slug}/records/{record}" for record in story.records.get(slug, []))


def download_paths(story):
    for slug in BOOKS:
        yield f"/books/{slug}/export"
        yield from (f"/books/{slug}/training/{run}/dataset" for run in finished_runs(story, slug))


def page_paths(story):
    for slug in BOOKS:
        if slug != "scouting":  # It has raised none.
            yield f"/books/{slug}/progress/alerts"
        for run in finished_runs(story, slug):
            yield f"/books/{slug}/training?run={run}"
            yield f"/books/{slug}/training/model?run={run}"
            yield f"/books/{slug}/training/{run}/card"
    for name, number in story.imports.items():
        if name != "unread.csv":
            yield f"/imports/{number}"
    yield "/books/lab/records/imports"
    yield from (scouting.SUBJECTS, scouting.FLAGGED)
    for page in ("label/disputes", "ask/questions", "design/review", "terminals"):
        yield f"/books/orchard/{page}"
    for record in story.histories:
        yield f"/books/orchard/records/{record['id']}"
    yield from (f"/audit?what={action}" for action in AUDITED)


def analyses(story):
    """Return pages that a worker fills. A later version may have to work them out again."""
    paths = [
        "/books/orchard/label/agreement",
        "/books/well/ask/series",
        "/books/kiln/training/live",
    ]
    for path in paths:
        story.browser.read(path)  # This asks for the analysis.
    story.tick()
    return quotes.of_pages(story.browser, paths)


def answers_by_run(story, cases):
    return [
        {"slug": slug, "run": run, "case": case, "answer": story.ask_run(slug, run, case)}
        for slug, [case, *_] in cases.items()
        for run in finished_runs(story, slug)
    ]


def write_model_files(db, runs, folder):
    """Write the named runs' bundles and the first one's dataset, and return what they hold."""
    bundles = {}
    for name, run in runs.items():
        file = folder / f"{name}.safetensors"
        file.write_bytes(internals.bundle_bytes(db, run))
        case = BUNDLE_CASES[name]
        bundles[file.name] = {"case": case, "targets": model_files.answer_of(file, case)}
    dataset = folder / "dataset.safetensors"
    dataset.write_bytes(internals.dataset_bytes(db, runs["ensemble"]))
    return {"bundles": bundles, "dataset": model_files.columns_of(dataset)}
