"""What forms cost in processor time: importing one, checking its logic, and taking Collect's posts.

`python -m benchmarks.forms [PATH ...]` also imports these XLSForms, or those in these folders.
"""

import statistics
import sys
import time
from itertools import count
from pathlib import Path

from pyxform.xls2xform import convert

from benchmarks.common import fresh_site, print_table
from taskbook.errors import Invalid
from tests.support.site import Book, new_record
from tests.support.xlsforms import import_form, row, xlsform
from tests.transfer.collect.support import Phone

SIZES = (10, 400)  # Questions.
GROUP = 10
ROUNDS = 5
ROUNDS_FOR_A_PATH = 3
CHECKS = 20
POSTS = 10
SLUGS = (f"form-{number}" for number in count())


def compared(ours, floor, rounds=ROUNDS, calls=1):
    """Return the median milliseconds of a call to each, and their ratio. The two take turns."""

    def milliseconds(work):
        started = time.process_time()
        for _ in range(calls):
            work()
        return 1000 * (time.process_time() - started) / calls

    times = [(milliseconds(ours), milliseconds(floor)) for _ in range(rounds)]
    our_time, floor_time = map(statistics.median, zip(*times, strict=True))
    return [our_time, floor_time, our_time / floor_time]


def made_form(size, has_logic):
    """Return an XLSForm of whole numbers.

    With logic they are in groups, and each but a group's first has a relevance and a constraint
    that read the one before.
    """
    survey = []
    for start in range(0, size, GROUP):
        survey += [row("begin_group", f"g{start}")] if has_logic else []
        for at in range(start, start + GROUP):
            before = f"${{q{at - 1}}}"
            logic = {"relevant": f"{before} >= 0", "constraint": f". >= {before}"}
            survey.append(row("integer", f"q{at}", **(logic if has_logic and at > start else {})))
        survey += [row("end_group")] if has_logic else []
    return xlsform(survey)


def answers(size):
    return {f"q{at}": at for at in range(size)}


def answers_as_xml(size, has_logic):
    elements = [f"<{key}>{value}</{key}>" for key, value in answers(size).items()]
    if not has_logic:
        return "".join(elements)
    starts = range(0, size, GROUP)
    return "".join(f"<g{at}>{''.join(elements[at : at + GROUP])}</g{at}>" for at in starts)


def imported(site, form):
    import_form(site.db, slug := next(SLUGS), form)
    return Book(site, slug)


def importing(site, form, rounds=ROUNDS):
    file_type = ".xlsx" if form.startswith(b"PK") else ".xls"
    return compared(
        lambda: import_form(site.db, next(SLUGS), form),
        lambda: convert(form, validate=False, file_type=file_type),
        rounds,
    )


def checking(with_logic, plain, size):
    spec, plain_spec, values = with_logic.row().spec, plain.row().spec, answers(size)
    assert spec.needs_filling
    assert not plain_spec.needs_filling
    assert spec.check(values) == plain_spec.check(values) == values
    return compared(lambda: spec.check(values), lambda: plain_spec.check(values), calls=CHECKS)


def posting(book, size, has_logic):
    """Client and server share this process, so both count."""
    phone, terminal = Phone(book, "Collect"), book.terminal()
    xml, values = answers_as_xml(size, has_logic), answers(size)

    def post_json():
        assert terminal.statuses(new_record(values)) == ["stored"]

    assert book.admin.record(phone.enter(xml))["values"] == values
    return compared(lambda: phone.enter(xml), post_json, calls=POSTS)


def given_forms(site, paths):
    """Yield a row of the table for each form. One that is refused is named, with no figures."""
    for path in paths:
        for file in sorted(path.glob("*.xls*")) if path.is_dir() else [path]:
            try:
                yield [file.name, *importing(site, file.read_bytes(), ROUNDS_FOR_A_PATH)]
            except Invalid:
                yield [file.name, "", "", "refused"]


def main(paths):
    with fresh_site() as site:
        forms = {(size, logic): made_form(size, logic) for size in SIZES for logic in (False, True)}
        books = {kind: imported(site, form) for kind, form in forms.items()}
        names = {
            (size, logic): f"{size}, {'with logic' if logic else 'plain'}" for size, logic in forms
        }
        print_table(
            ["Questions", "Import, ms", "pyxform, ms", "Ratio"],
            ([names[kind], *importing(site, form)] for kind, form in forms.items()),
        )
        print_table(
            ["Questions", "Check with logic, ms", "Plain check, ms", "Ratio"],
            ([size, *checking(books[size, True], books[size, False], size)] for size in SIZES),
        )
        print_table(
            ["Questions", "From Collect, ms", "As JSON, ms", "Ratio"],
            ([names[kind], *posting(book, *kind)] for kind, book in books.items()),
        )
        if paths:
            print_table(["Form", "Import, ms", "pyxform, ms", "Ratio"], given_forms(site, paths))


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
