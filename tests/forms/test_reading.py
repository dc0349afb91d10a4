"""What a form's questions become."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from taskbook.errors import Invalid, TooLarge
from taskbook.forms.reading import attachments, form, limits, workbooks
from taskbook.forms.reading.document import XForm
from tests.support.xlsforms import choices, row, xlsform

HANDWRITTEN = """<h:html xmlns="http://www.w3.org/2002/xforms"
  xmlns:h="http://www.w3.org/1999/xhtml">
<h:head><h:title>Wells</h:title><model>
  <instance><wells id="wells"><depth/><site><kind/></site></wells></instance>
  <bind nodeset="depth" type="xsd:int" relevant="../site/kind = 'dug'"/>{model}
</model></h:head>
<h:body>
  <group ref="site"><select1 ref="kind"><label>Kind</label>
    <item><label>Dug</label><value>dug</value></item>
    <item><label>Bored</label><value>bored</value></item>
  </select1></group>
  <input ref="/wells/depth">
    <label>Depth of the <output value="/wells/site/kind"/> well</label>
  </input>
</h:body></h:html>"""


class Read:
    def __init__(self, *survey, files=None, xml=None, **sheets):
        converted = (
            workbooks.Converted(xml) if xml else workbooks.convert(xlsform(survey, **sheets), "f")
        )
        self.design, limitations = form.read(XForm.parse(converted.xml))
        attachments.attach(self.design, converted.files | (files or {}), {}.get)
        self.codes = [limitation.code for limitation in limitations]
        self.branches = self.design.branches()

    def __getitem__(self, key):
        return self.branches[key].item


def test_each_type_of_question_has_its_kind():
    kinds = {
        "integer": "number",
        "range": "number",
        "text": "note",
        "barcode": "note",
        "note": "notice",
        "dateTime": "date",
        "time": "time",
        "geopoint": "point",
        "geoshape": "route",
        "image": "photo",
        "audio": "file",
        "acknowledge": "choice",
        "select_one crop": "choice",
        "select_multiple crop": "multi",
    }
    rows = [row(type, f"q{number}") for number, type in enumerate(kinds)]

    read = Read(*rows, choices=choices("crop", "oat", "rye"))

    assert [branch.item.type for branch in read.branches.values()] == list(kinds.values())
    assert read.codes == []


def test_expressions_read_as_their_author_wrote_them():
    read = Read(
        row("integer", "checked"),
        row("begin_repeat", "plants", repeat_count="${checked}"),
        row("integer", "leaves", default="3"),
        row("begin_repeat", "spots"),
        row("decimal", "size", constraint=". <= ${leaves} * ${checked}", required="${leaves} > 1"),
        row("end_repeat"),
        row("end_repeat"),
        row("text", "seen", trigger="${checked}", calculation="sum(${leaves})"),
        row("text", "who", default="${last-saved#who}"),
    )

    assert read["size"].constraint == ". <= ${leaves} * ${checked}"
    assert read["size"].required_if == "${leaves} > 1"
    assert read["plants"].count == "${checked}"
    assert read["leaves"].default == "3"
    assert [(t.key, t.value) for t in read["seen"].triggers] == [("checked", "sum(${leaves})")]
    assert read["who"].default == "${last-saved#who}"
    assert read.branches["size"].path == ("plants", "spots", "size")


def test_a_calculation_has_the_kind_of_its_result():
    results = {
        "${days}": "number",
        "today() - ${sown}": "number",
        "if(${days} > 9, 1, '')": "number",
        "date(${sown} + 90)": "date",
        "concat(${days}, ' days')": "note",
    }
    rows = [row("calculate", f"c{at}", calculation=text) for at, text in enumerate(results)]

    read = Read(row("date", "sown"), *rows, row("calculate", "days", calculation="int(${c1})"))

    assert [read[f"c{at}"].type for at in range(len(results))] == list(results.values())


def test_a_number_has_a_range_only_if_that_is_all_its_constraint_says():
    read = Read(
        row("integer", "whole", constraint=". > 0 and . < 10"),
        row("integer", "coded", constraint="(. >= 0 and . <= 10) or . = 99"),
        row("decimal", "open", constraint=". > 0 and . < 10"),
    )

    assert (read["whole"].min, read["whole"].max) == (1, 9)
    assert not read["coded"].has_max
    assert not read["open"].has_max


def test_questions_that_share_a_name_and_a_label_are_told_apart():
    def group(name):
        return row("begin_group", name), row("decimal", "volts", "**Volts**"), row("end_group")

    read = Read(*group("before"), *group("after"))

    assert read["before_volts"].title == "Volts (before)"
    assert read["after_volts"].prompt == "Volts"
    assert read.branches["after_volts"].path == ("after", "volts")


def test_languages_get_their_codes_whether_or_not_the_form_gives_them():
    labels = {"label::English": "Crop", "label::Swahili (swa)": "Zao", "label::Elvish": "Iau"}

    read = Read(row("text", "crop", **labels), default_language="English")

    assert read["crop"].title == "Crop"
    assert read["crop"].titles == {"sw": "Zao", "qac": "Iau"}
    assert read.codes == ["form_uncoded_language"]


def test_choices_come_from_a_cascade_a_file_or_the_external_sheet():
    read = Read(
        row("select_one farm or_other", "farm"),
        row("select_one plot", "plot", choice_filter="farm = ${farm}"),
        row("select_one_from_file pests.csv", "pest"),
        row("select_one_external shed", "shed", choice_filter="farm = ${farm}"),
        choices=choices("farm", "hill") + choices("plot", "top", "foot", farm="hill"),
        external_choices=choices("shed", "barn", farm="hill") + choices("gate", "east"),
        files={"Pests.CSV": b"name,label\naphid,Aphid\n"},
    )

    assert list(read["farm"].options) == ["hill", "other"]
    assert read["plot"].source.filter == "farm = ${farm}"
    assert list(read.design.lists) == ["plot"]
    assert read["pest"].options == {"aphid": "Aphid"}
    assert read["shed"].options == {"barn": "Barn"}


def test_what_the_terminal_cannot_run_is_named():
    read = Read(
        row("rank crop", "liked"),
        row("calculate", "hash", calculation="digest(${liked}, 'MD5')"),
        row("text", "weight", appearance="ex:org.example.scale"),
        row("background-audio", "talk"),
        row("audit", "audit"),
        choices=choices("crop", "oat", "rye"),
    )

    assert read.codes == [
        "form_ranking",
        "form_unread_expression",
        "form_other_app",
        "form_background_audio",
        "form_audit",
    ]


def test_an_old_search_reads_its_file_which_collect_needs_even_if_we_cannot():
    read = Read(
        row("text", "farm"),
        row("select_one plot", "plot", appearance="search('plots', 'matches', 'farm', ${farm})"),
        row("select_one pest", "pest", appearance="search('pests')"),
        choices=choices("plot", "code") + choices("pest", "code", "0"),
    )

    assert read["plot"].source.filter == "farm = ${farm}"
    assert list(read.design.attachments) == ["pests.csv", "plots.csv"]
    assert read.codes == ["form_unread_choices"]


def test_the_wordless_headings_of_a_table_of_questions_are_not_shown():
    table = row("begin_group", "table", appearance="table-list")

    read = Read(table, row("select_one a", "q"), row("end_group"), choices=choices("a", "b", "c"))

    assert not read["q"].hidden
    assert all(field["title"] or field.get("hidden") for field in read.design.fields)


def test_a_word_that_lacks_its_quotes_is_empty_and_remarked_on():
    read = Read(row("text", "crop"), row("text", "why", relevant="${crop} = oat"))

    assert read["why"].relevant == "${crop} = ''"
    assert read.codes == ["form_bare_word"]


def test_a_handwritten_xform_is_read_in_the_order_of_its_body():
    read = Read(xml=HANDWRITTEN.format(model="").encode())

    assert list(read.branches) == ["site", "kind", "depth"]
    assert read["kind"].options == {"dug": "Dug", "bored": "Bored"}
    assert read["depth"].relevant == "${kind} = 'dug'"
    assert read["depth"].prompt == "Depth of the ${kind} well"


def test_collect_is_not_told_to_send_elsewhere():
    submission = '<submission action="https://example.org/in" method="post"/>'

    served = XForm.parse(HANDWRITTEN.format(model=submission).encode()).served("7")

    assert b"example.org" not in served
    assert XForm.parse(served).version == "7"


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ("<!DOCTYPE html>" + HANDWRITTEN.format(model=""), "DTD"),
        (HANDWRITTEN.format(model='<submission base64RsaPublicKey="AB"/>'), "public_key"),
        (HANDWRITTEN.format(model="<a>" * 99 + "</a>" * 99), "nested"),
        ("<html/>", "XForm"),
    ],
)
def test_an_xform_that_is_unsafe_or_unreadable_is_refused(xml, cause):
    with pytest.raises(Invalid, match=cause):
        XForm.parse(xml.encode())


@pytest.mark.parametrize(
    "faulty",
    [
        row("select_one nothing", "b"),
        row("text", "b", relevant="${nothing}"),
        row("txet", "b"),
        row("begin_group", "b", **{"instance::tag": "x"}),
    ],
)
def test_a_fault_in_an_xlsform_is_refused_with_its_row(faulty):
    closing = [row("text", "c"), row("end_group")] if faulty["type"] == "begin_group" else []

    with pytest.raises(Invalid, match=r"[Rr]ow 3\b"):
        Read(row("text", "a"), faulty, *closing, choices=choices("crop", "oat"))


def test_a_workbook_that_unpacks_to_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**20)
    with ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2**21))

    with pytest.raises(TooLarge):
        workbooks.convert(file.getvalue(), "bomb")
