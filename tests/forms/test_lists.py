"""An attached list has the rows that ODK Collect finds in it."""

import json

import pytest

from taskbook.errors import Invalid, TooLarge
from taskbook.forms import lists


def features(*geometries):
    listed = [{"id": 7, "properties": {"trees": 3}, "geometry": shape} for shape in geometries]
    return json.dumps({"type": "FeatureCollection", "features": listed}).encode()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plots.csv", '\ufeffname,label\r\na,"Río, alto"\r\n\r\nb\r\n'),
        ("plots.CSV", "name;label\na;Río, alto\nb;\n"),
        (
            "plots.xml",
            "<root><item><name>a</name><label>Río, alto</label></item>"
            "<item><name>b</name><label/></item></root>",
        ),
    ],
)
def test_each_row_has_its_texts_by_column(name, text):
    expected = [{"name": "a", "label": "Río, alto"}, {"name": "b", "label": ""}]

    assert lists.rows(name, text.encode()) == expected


def test_a_feature_has_its_id_its_properties_and_its_places_with_the_latitude_first():
    point = {"type": "Point", "coordinates": [13.4, 52.5]}
    area = {"type": "Polygon", "coordinates": [[[1, 2], [3, 4]]]}

    assert lists.rows("plots.geojson", features(point, area)) == [
        {"id": "7", "trees": "3", "geometry": "52.5 13.4 0 0"},
        {"id": "7", "trees": "3", "geometry": "2 1 0 0; 4 3 0 0"},
    ]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("plots.csv", b"name\n\xff"),
        ("plots.csv", b"name\na\x00"),
        ("plots.xml", b'<!DOCTYPE root [<!ENTITY a "b">]><root/>'),
        ("plots.xml", b"<root>"),
        ("plots.geojson", b"[]"),
        pytest.param("plots.geojson", b"[" * 100_000, id="nested"),
        ("plots.geojson", features({"type": "Point", "coordinates": ["east"]})),
        ("plots.geojson", features(None)),
    ],
)
def test_an_unreadable_list_is_refused_by_its_name(name, data):
    with pytest.raises(Invalid, match=name):
        lists.rows(name, data)


def test_a_list_with_too_many_rows_is_refused():
    with pytest.raises(TooLarge):
        lists.rows("plots.csv", b"name\n" + b"a\n" * (lists.MAX_ROWS + 1))
