"""A long text is read in parts, and one past the limits is refused before its rows are kept."""

import tracemalloc

import pytest

from taskbook.errors import Invalid, TooLarge
from taskbook.sheets import delimited, limits


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("part", range(1, 12))
def test_rows_are_the_same_wherever_the_text_is_cut(monkeypatch, end, part):
    monkeypatch.setattr(delimited, "PART_CHARACTERS", part)
    text = end.join(["ph,note", f'5,"two{end}lines"', "6,plain", "7,last"])

    rows = delimited.read(text).rows

    assert rows == [["ph", "note"], ["5", f"two{end}lines"], ["6", "plain"], ["7", "last"]]


def test_a_broken_row_is_named_by_its_number_in_the_whole_text():
    with pytest.raises(Invalid, match="Row 252 "):
        delimited.read("a,b\n" + "1,2\n" * 250 + '1,"2"x\n')


def test_too_many_cells_are_refused_in_less_memory_than_the_text_takes(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 400_000)
    monkeypatch.setattr(delimited, "PART_CHARACTERS", 10_000)
    monkeypatch.setattr(delimited, "SAMPLE_CHARACTERS", 10_000)
    text = "1.25,3.75,10.5,99.0\n" * 100_002

    tracemalloc.start()
    try:
        with pytest.raises(TooLarge, match="400,000 cells"):
            delimited.read(text)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert peak < len(text) / 4


def test_separators_inside_cells_do_not_count_toward_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 10)

    assert len(delimited.read("a,b\n" + '1,"x,y,z,w"\n' * 5).rows) == 6
