"""The rows of a list that is attached to a form, as ODK Collect reads them."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import PurePosixPath
from typing import Any
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException, ElementTree

from taskbook.errors import Invalid, TooLarge, printable
from taskbook.spec.numbers import plain
from taskbook.spec.text import UNSTORABLE

MAX_BYTES = 20_000_000
MAX_ROWS = 100_000
MAX_CELLS = 2_000_000

Row = dict[str, str]


def is_list(file_name: str) -> bool:
    """Return True if an attachment of this name holds rows."""
    return PurePosixPath(file_name).suffix.lower() in _READERS


def stem(file_name: str) -> str:
    """Return the name by which expressions know an attached list."""
    return PurePosixPath(file_name).stem


def rows(file_name: str, data: bytes) -> list[Row]:
    """Return the rows of a CSV, GeoJSON or XML list, each as its texts by column, or refuse."""
    name = f'The list "{printable(file_name)}"'
    if len(data) > MAX_BYTES:
        raise TooLarge(f"{name} is larger than {MAX_BYTES // 10**6} MB.")
    found: list[Row] = []
    cells = 0
    try:
        for row in islice(_READERS[PurePosixPath(file_name).suffix.lower()](data), MAX_ROWS + 1):
            found.append(row)
            cells += len(row)
            if cells > MAX_CELLS:
                raise TooLarge(f"{name} has more than {MAX_CELLS:,} cells.")
            if UNSTORABLE.search("".join([*row, *row.values()])):
                raise ValueError("it holds a character that is not text")
    except UnicodeDecodeError:
        raise Invalid(f"{name} is not UTF-8 text. Save it as UTF-8, and add it again.") from None
    except DefusedXmlException:
        raise Invalid(f"{name} has a DTD, which is not allowed.") from None
    except RecursionError:
        raise Invalid(f"{name} is nested too deeply.") from None
    except (ValueError, LookupError, OverflowError, ParseError, csv.Error) as error:
        raise Invalid(f"{name} cannot be read: {printable(str(error))}.") from None
    if len(found) > MAX_ROWS:
        raise TooLarge(f"{name} has more than {MAX_ROWS:,} rows.")
    return found


def _csv_rows(data: bytes) -> Iterator[Row]:
    """Read a CSV file. As in Collect, a semicolon among its headings makes that the separator."""
    text = data.decode("utf-8-sig")
    separator = ";" if ";" in io.StringIO(text, newline="").readline() else ","
    lines = filter(None, csv.reader(io.StringIO(text, newline=""), delimiter=separator))
    headings = [heading.strip() for heading in next(lines, [])]
    for cells in lines:
        yield dict.fromkeys(headings, "") | dict(zip(headings, cells, strict=False))


def _xml_rows(data: bytes) -> Iterator[Row]:
    for item in ElementTree.fromstring(data, forbid_dtd=True):
        yield {cell.tag.rpartition("}")[2]: (cell.text or "").strip() for cell in item}


def _geojson_rows(data: bytes) -> Iterator[Row]:
    """Read each feature's properties, with its `id` and its `geometry` as a form writes places."""
    match json.loads(data.decode("utf-8-sig")):
        case {"type": "FeatureCollection", "features": list(features)}:
            return map(_feature_row, features)
    raise ValueError("it is not a GeoJSON FeatureCollection")


def _feature_row(feature: Any) -> Row:
    if not isinstance(feature, dict) or not isinstance(feature.get("properties") or {}, dict):
        raise ValueError("one of its features is not a GeoJSON Feature")
    row = {name: _text(value) for name, value in (feature.get("properties") or {}).items()}
    if feature.get("id") is not None:
        row["id"] = _text(feature["id"])
    return row | {"geometry": "; ".join(map(_place, _positions(feature.get("geometry"))))}


def _positions(geometry: Any) -> list[Any]:
    match geometry:
        case {"type": "Point", "coordinates": position}:
            return [position]
        case {"type": "LineString", "coordinates": list(positions)}:
            return positions
        case {"type": "Polygon", "coordinates": [list(outer_edge), *_]}:
            return outer_edge
    raise ValueError("each feature must be a Point, a LineString or a Polygon")


def _place(position: Any) -> str:
    match position:
        case [int() | float() as longitude, int() | float() as latitude, *_]:
            return f"{plain(latitude)} {plain(longitude)} 0 0"
    raise ValueError("one of its positions is not a longitude and a latitude")


def _text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


_READERS: dict[str, Callable[[bytes], Iterable[Row]]] = {
    ".csv": _csv_rows,
    ".geojson": _geojson_rows,
    ".xml": _xml_rows,
}
