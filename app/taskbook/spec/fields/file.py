"""A recording or a document that comes with a record."""

from typing import Literal

from taskbook.spec.fields.base import TextField, kind


@kind
class File(TextField):
    """The value is the file's name, under which it is kept beside the record."""

    type: Literal["file"] = "file"
    media: Literal["audio", "video", "any"] = "any"
