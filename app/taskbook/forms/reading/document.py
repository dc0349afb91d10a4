"""Parses an XForm, and makes the copy of it that Collect is served."""

import io
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from xml.etree.ElementTree import Element, ParseError
from xml.parsers.expat import ExpatError

from defusedxml import DefusedXmlException, ElementTree, minidom

from taskbook.errors import Invalid, printable
from taskbook.forms.reading import limits
from taskbook.spec.text import CONTROL, single_spaced

LONGEST_ID = 200
ATTACHMENT = re.compile(r"jr://(?:file-csv|file|images|audio|video)/(.+)")


@dataclass(frozen=True)
class XForm:
    """The parts of an XForm. The names of elements and attributes have lost their namespaces."""

    xml: bytes
    title: str
    model: Element
    root: Element  # Of its main instance.
    body: Element

    @classmethod
    def parse(cls, xml: bytes) -> Self:
        """Return the parts of an XForm, or refuse it."""
        html = _parse_xml(xml)
        model = html.find("head/model")
        root = html.find("head/model/instance/*")
        body = html.find("body")
        if model is None or root is None or body is None:
            raise Invalid("This XML is not an XForm: it lacks a model, an instance or a body.")
        if model.find("submission[@base64RsaPublicKey]") is not None:
            raise Invalid(
                "The form is encrypted, so Taskbook could not read its records. Remove "
                '"public_key" from its settings.'
            )
        form = cls(xml, single_spaced(html.findtext("head/title", "")), model, root, body)
        names = (form.id, form.version)
        if not form.id or any(len(name) > LONGEST_ID or CONTROL.search(name) for name in names):
            raise Invalid(
                f"The form needs an id. That and its version may have {LONGEST_ID} characters."
            )
        return form

    @property
    def id(self) -> str:
        return self.root.get("id", "")

    @property
    def version(self) -> str:
        return self.root.get("version", "")

    @cached_property
    def instances(self) -> dict[str, Element]:
        """Its secondary instances, by id."""
        return {instance.get("id", ""): instance for instance in self.model.findall("instance")[1:]}

    def served(self, version: str) -> bytes:
        """Return the form with this version, and without an address of its own to send to."""
        if version == self.version and self.model.find("submission[@action]") is None:
            return self.xml
        try:
            document = minidom.parse(io.BytesIO(self.xml))
        except ExpatError as error:  # This parser is stricter about namespaces.
            raise _unreadable(error) from None
        model = document.getElementsByTagNameNS("*", "model")[0]
        instance = model.getElementsByTagNameNS("*", "instance")[0]
        instance.getElementsByTagName("*")[0].setAttribute("version", version)
        for child in model.childNodes:
            if child.localName == "submission":
                for name in filter(child.hasAttribute, ("action", "method")):
                    child.removeAttribute(name)
        return bytes(document.toxml(encoding="utf-8"))


def attachment_at(address: str) -> str:
    """Return the name of the attachment at an address, or "" if the address is not of one.

    >>> attachment_at("jr://file-csv/plots.csv"), attachment_at("jr://images/-")
    ('plots.csv', '')
    """
    found = ATTACHMENT.fullmatch(address.strip())
    return single_spaced(found[1]) if found and found[1] != "-" else ""


def _parse_xml(xml: bytes) -> Element:
    try:
        html: Element = ElementTree.fromstring(xml, forbid_dtd=True)
    except DefusedXmlException:
        raise Invalid("The form has a DTD, which is not allowed. Remove its DOCTYPE.") from None
    except (ParseError, ValueError, LookupError) as error:
        raise _unreadable(error) from None
    layer = [html]
    for _ in range(limits.MAX_XML_DEPTH):
        for element in layer:
            element.tag = _local(element.tag)
            element.attrib = {_local(name): value for name, value in element.items()}
        layer = [child for element in layer for child in element]
    if layer:
        raise Invalid(f"The form's XML is nested more than {limits.MAX_XML_DEPTH} deep.")
    return html


def _unreadable(error: Exception) -> Invalid:
    return Invalid(f"The form's XML cannot be read: {printable(str(error))}.")


def _local(name: str) -> str:
    return name.rpartition("}")[2]
