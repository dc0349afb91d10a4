import html
import re

import pytest

from taskbook.errors import Invalid
from taskbook.services.datasets import datasets
from taskbook.services.labels import rule_editor, rule_preview, rules
from taskbook.services.labels.rule_editor import TypedRule
from taskbook.spec import Spec
from taskbook.spec.rules import Procedure, Rule
from taskbook.worker import checks
from tests.labels.support import judge, next_case, verdict_on
from tests.support.samples import soil_rows, train_here
from tests.support.site import GRADE, SOIL, words

PAGE = "/books/soil/label/rules"
SPEC = Spec(parameters=SOIL["parameters"], targets=SOIL["targets"])
WRITTEN = {"when": ['kind == "clay"', ""], "then": ["6 * ph + 10", "6 * ph"]}


def procedure(*lines):
    return Procedure(SPEC, SPEC.targets[0], [Rule(when=when, then=then) for when, then in lines])


def add_unlabelled(book, count, seed=1):
    records = book.fill([(case, {}) for case, _ in soil_rows(count, seed)])
    rules.apply(book.site.db, book.row().id)
    return records


def test_the_first_rule_that_can_be_applied_decides():
    steps = procedure(
        ('kind == "clay" and 5 < ph <= 7', "50"), ("ph > 1", "100 / (ph - 2)"), ("", "1")
    )

    assert steps.apply({"ph": 6, "kind": "clay"}) == (0, 50)
    assert steps.apply({"ph": 6}) == (1, 25)  # The first meets a gap.
    assert steps.apply({"ph": 2}) == (2, 1)  # The second divides by zero.
    assert steps.apply({"ph": 2.5}) == (2, 1)  # The second leaves the target's range.


@pytest.mark.parametrize(
    "text",
    [
        "ph.real",
        "__import__('os')",
        "[1][0]",
        "(lambda: 1)()",
        "abs",
        "ph(1)",
        "f'{ph}'",
        "hp > 1",
        "kind == 'cly'",
        "kind > 'clay'",
        "ph = 4,5",
        "-" * 199 + "1",
        "1 << 9",
    ],
    ids=lambda text: text[:16],
)
def test_anything_but_plain_arithmetic_on_known_names_is_refused(text):
    with pytest.raises(Invalid, match="Rule 1"):
        procedure((text, "1"))


@pytest.mark.parametrize(
    "text", ["9 ** 9 ** 9 ** 9", "'a' * 999999999999", "exp(1e9)", "(-1) ** 0.5"]
)
def test_an_expression_cannot_run_away(text):
    assert procedure(("", text)).apply({"ph": 1}) is None


def test_a_preview_shows_each_rules_trial_and_stores_nothing(book):
    book.fill(soil_rows(40))

    page = words(book.visitor("ann").submit(PAGE, WRITTEN))

    assert page.count("100%") == 2
    assert book.admin.read("/policy")["rules"] == {}


def preview_of(book, *lines):
    stored = book.row()
    proposed = [Rule(when=when, then=then) for when, then in lines]
    with book.site.db.read() as tx:
        return rule_preview.preview(tx, stored, stored.spec.targets[0], proposed)


def test_a_book_with_no_verdicts_previews_what_each_rule_would_label(book):
    book.fill([({"ph": ph}, {}) for ph in (3, 4, 5, 8, 9)])
    lines = [("ph < 6", "10 * ph"), ("ph < 4", "1"), ("ph > 8", "70")]

    preview = preview_of(book, *lines)
    when, then = zip(*lines, strict=True)
    page = book.visitor("ann").submit(PAGE, when=list(when), then=list(then))

    assert preview.reaches == [
        rule_preview.RuleReach(3, 30, 40, 50),
        rule_preview.RuleReach(0),
        rule_preview.RuleReach(1, 70, 70, 70),
    ]
    assert re.findall(r'data-reach="(\d+)"', page.text) == ["3", "0", "1"]


def test_a_preview_counts_what_saving_would_label_in_place_of_the_saved_rules(site):
    book = site.create_book(quorum=2)
    book.fill(soil_rows(2))
    book.visitor("ann").submit(PAGE, when="", then="1", save="")
    voted_on, *_ = add_unlabelled(book, 4)
    book.member("ann").label(voted_on, 5, "yield")

    assert preview_of(book, ("", "2")).labelled == 3


def test_a_large_books_preview_is_estimated_from_all_of_it(book, monkeypatch):
    monkeypatch.setattr(rule_preview, "MOST_TRIES", 100)
    monkeypatch.setattr(rule_preview, "FEWEST_RECORDS_TRIED", 100)
    book.fill([({"ph": 4}, {})] * 150 + [({"ph": 8}, {})] * 150)

    preview = preview_of(book, ("ph < 6", "1"))

    assert preview.tried == 100
    assert preview.labelled == pytest.approx(150, abs=40)


@pytest.mark.parametrize(
    ("target", "then", "agreeing", "differing"),
    [(SOIL["targets"][0], "40", 45, 46), (GRADE, "good", "good", "fair")],
    ids=["number", "levels"],
)
def test_a_trial_agrees_within_the_targets_tolerance(site, target, then, agreeing, differing):
    book = site.create_book(targets=[target])
    verdicts = {5: agreeing, 6: differing, 9: agreeing}
    book.fill([({"ph": ph}, {target["key"]: verdict}) for ph, verdict in verdicts.items()])
    stored = book.row()

    with site.db.read() as tx:
        typed = [TypedRule("ph < 7", then)]
        [trial] = rule_editor.try_out(tx, stored, stored.spec.targets[0], typed)

    assert trial.tried == 3
    assert trial.decided == 2
    assert trial.agreed == 1
    assert [miss.verdict for miss in trial.misses] == [differing]


@pytest.mark.parametrize(
    ("when", "then"), [("ph >", "1"), ("p" * 201, "1")], ids=["unreadable", "too long"]
)
def test_a_refused_rule_is_shown_again_and_not_saved(book, when, then):
    response = book.visitor("ann").submit(PAGE, when=when, then=then, save="")

    assert response.status_code == 422
    assert f'value="{html.escape(when)}"' in response.text
    assert book.admin.read("/policy")["rules"] == {}


def test_a_rules_verdict_is_marked_light_unscored_and_gives_way(site, book):
    ann = book.visitor("ann")
    ann.submit(PAGE, WRITTEN, save="")
    first, second = add_unlabelled(book, 2)
    assert book.admin.record(first)["verdicts"]["yield"]["source"] == "rule"
    assert book.counts() == (2, 0)

    book.member("ann").label(first, 1)
    with site.db.read() as tx:
        data = datasets.freeze(tx, book.row())
    assert data.weight[:, 0].tolist() == [1, 0.3]
    assert data.scorable[:, 0].tolist() == [True, False]

    ann.submit(PAGE, when="", then="", save="")
    assert book.admin.record(second)["verdicts"] == {}
    assert verdict_on(book, first) == 1


@pytest.mark.sqlite_only
def test_a_rule_labels_a_record_whose_only_vote_was_withdrawn(site, book):
    [record] = add_unlabelled(book, 1)
    book.member("ann").label(record, 1)
    book.member("ann").label(record, None)

    site.visitor("ann").submit(PAGE, WRITTEN, save="")
    rules.apply(site.db, book.row().id)

    assert book.admin.record(record)["verdicts"]["yield"]["source"] == "rule"


def test_rules_keep_training_going_until_they_pass_their_share_and_experts_review(site, book):
    def starts_a_run():
        runs_before = len(book.runs())
        checks.start_due_run(site.db, book.row())
        return len(book.runs()) > runs_before

    book.fill(soil_rows(32))
    train_here(book)
    ann = book.visitor("ann")
    ann.submit(PAGE, WRITTEN, save="")

    add_unlabelled(book, 8)
    assert starts_a_run()
    assert train_here(book)["reason"] == "Rule verdicts added a quarter"

    add_unlabelled(book, 10, seed=2)
    assert not starts_a_run()
    with site.db.read() as tx:
        assert rules.share_of_verdicts(tx, book.row()).excess == 6
    assert "6 rule verdicts" in ann.read("/")
    assert "It goes on when experts have reviewed 6 records" in ann.read("/books/soil/progress")

    for _ in range(6):
        judge(ann, next_case(ann), "40")
    assert "is paused" not in ann.read("/books/soil/progress")
    assert starts_a_run()
