"""The XML documents and the headers that Collect expects."""

import re
from collections.abc import Iterable, Mapping
from xml.etree.ElementTree import Element, SubElement, tostring

from fastapi import Response

PREFIX = "/odk/"
# Collect splits an upload at this size. One file is never split, so a post may be larger.
SPLIT_BYTES = 10_000_000
HEADERS = {"X-OpenRosa-Version": "1.0", "X-OpenRosa-Accept-Content-Length": str(SPLIT_BYTES)}
# Collect asks for a password at a 401, and knows no 422.
STATUSES = {401: 403, 422: 400, 500: 503}
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

Entries = Iterable[Mapping[str, str]]


def xml(document: bytes, status: int = 200) -> Response:
    """Return a document as it is. Collect refuses lists that are sent as application/xml."""
    return Response(document, status, HEADERS, "text/xml; charset=utf-8")


def message(text: str, status: int) -> Response:
    """Return a sentence that Collect shows to its operator."""
    root = Element("OpenRosaResponse", xmlns="http://openrosa.org/http/response")
    _add_texts(root, {"message": text})
    return xml(_written(root), STATUSES.get(status, status))


def form_list(forms: Entries) -> Response:
    return _listing("xforms", "xformsList", "xform", forms)


def manifest(files: Entries) -> Response:
    return _listing("manifest", "xformsManifest", "mediaFile", files)


def _listing(name: str, namespace: str, entry_name: str, entries: Entries) -> Response:
    root = Element(name, xmlns=f"http://openrosa.org/xforms/{namespace}")
    for entry in entries:
        _add_texts(SubElement(root, entry_name), entry)
    return xml(_written(root))


def _add_texts(parent: Element, texts: Mapping[str, str]) -> None:
    for name, text in texts.items():
        SubElement(parent, name).text = NOT_IN_XML.sub("?", text)


def _written(root: Element) -> bytes:
    document: bytes = tostring(root, "utf-8", xml_declaration=True)
    return document
