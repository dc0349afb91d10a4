"""With no worker's help, an old server shows all that it showed. Nothing here changes a book."""

from tests.formats import model_files
from tests.formats.comparing import assert_same, assert_same_answer, assert_same_rows, missing_texts
from tests.formats.owner import forecast


def test_books_policies_runs_and_records_read_the_same(owner, expected):
    found = {path: owner.api.read(path) for path in expected["api"]}

    assert_same(found, expected["api"])


def test_books_have_the_same_counts(owner, expected):
    found = {slug: owner.api.read(f"/books/{slug}/accumulation") for slug in expected["counts"]}

    assert_same(found, expected["counts"])


def test_exports_and_frozen_datasets_hold_the_same_rows(owner, expected):
    for path, lines in expected["downloads"].items():
        assert_same_rows(owner.download(path), lines, path)


def test_the_export_command_writes_the_same_rows(old_taskbook, expected):
    lines = old_taskbook("export", "orchard").stdout.removeprefix("\ufeff").splitlines()

    assert_same_rows(lines, expected["downloads"]["/books/orchard/export"])


def test_photos_and_media_are_the_same_bytes(owner, expected):
    assert {path: owner.digest(path) for path in expected["photos"]} == expected["photos"]


def test_an_old_goal_is_kept(owner):
    assert "a typical error of 2" in owner.browser.read("/books/orchard/progress/enough")


def test_an_old_learning_curve_is_drawn_unless_it_was_still_to_come(owner):
    page = owner.browser.get("/books/kiln/progress/enough").text

    assert ('id="chart-learning"' in page) != ("how many records are enough" in page)


def test_pages_word_alerts_imports_runs_and_histories_the_same(owner, expected):
    assert missing_texts(owner.browser, expected["pages"]) == {}


def test_models_give_the_same_answers_and_warnings(owner, expected):
    for slug, asked in expected["answers"].items():
        for question in asked:
            assert_same_answer(owner.ask(slug, question["case"]), question["answer"])


def test_the_series_gives_the_same_forecast(old_taskbook, expected):
    assert_same_answer(forecast(old_taskbook), expected["forecast"])


def test_a_revoked_terminal_stays_shut_out(owner, expected):
    terminal = owner.site.api(expected["tokens"]["revoked"])

    assert terminal.get("/books/orchard").status_code == 401


def test_each_bundle_file_gives_the_same_answer(rich, expected):
    for name, asked in expected["files"]["bundles"].items():
        assert_same_answer(model_files.answer_of(rich / name, asked["case"]), asked["targets"])


def test_the_dataset_file_holds_the_same_arrays(rich, expected):
    assert model_files.columns_of(rich / "dataset.safetensors") == expected["files"]["dataset"]
