"""A recording or a document that comes with a record."""

import base64
import re
from typing import Any, Literal

from taskbook.spec.fields.base import BadValue, Control, Field, kind
from taskbook.spec.levels import is_a_key

MAX_BYTES = 5_000_000
BASE64 = re.compile(r"[A-Za-z0-9+/]*={0,2}")


@kind
class File(Field):
    """The value is the file's name, under which it is kept beside the record.

    A terminal sends the file itself, as {"name": …, "data": base64}.
    """

    type: Literal["file"] = "file"
    media: Literal["audio", "video", "any"] = "any"

    is_a_download = True
    fits_the_table = False

    def check(self, value: object) -> Any:
        match value:
            case str() if is_a_key(value):
                return value
            case {"name": name, "data": str(data)} if is_a_key(name):
                if len(data.rstrip("=")) * 3 // 4 > MAX_BYTES:
                    raise BadValue("too_long", f"This file is larger than {MAX_BYTES // 10**6} MB.")
                if BASE64.fullmatch(data) and len(data) % 4 == 0:
                    return {"name": name, "data": data}
        raise BadValue("not_text", "This is neither a file nor a file's name.")

    def split_file(self, value: Any) -> tuple[str, bytes | None]:
        """Return the name and the file, or no file if the value is only a name."""
        if isinstance(value, str):
            return value, None
        return value["name"], base64.b64decode(value["data"])

    def to_xml(self, value: Any) -> str:
        return value if isinstance(value, str) else str(value["name"])

    @property
    def control(self) -> Control:
        return Control(placeholder="No file")
