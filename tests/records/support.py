"""Reading the table and a record's page, and books whose fields have other roles than usual."""

import base64
import hashlib
import html
import re
import zlib

from tests.support import photos
from tests.support.site import SOIL

TABLE = "/books/soil/records"
PH, KIND = SOIL["parameters"]
DEPTH = {"key": "depth", "type": "number", "min": 0, "max": 200, "unit": "cm", "required": False}
PHOTO = {"key": "photo", "type": "photo"}


def listed(visitor, **query):
    """Return the ids of the records that the table shows an admin, in order."""
    page = visitor.get(TABLE, params=query).raise_for_status()
    return re.findall(r'name="record" value="([^"]+)"', page.text)


def ids(*records):
    return [record["id"] for record in records]


def path_of(record):
    return f"{TABLE}/{record['id']}"


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


class Picture:
    """A small JPEG, with the value that uploads it and the digest that it is stored as."""

    def __init__(self, content):
        self.jpeg = photos.jpeg("healthy", zlib.crc32(content))
        self.upload = "data:image/jpeg;base64," + base64.b64encode(self.jpeg).decode()
        self.digest = hashlib.sha256(self.jpeg).hexdigest()
