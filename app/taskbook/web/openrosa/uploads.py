"""Reads the parts of a submission's post, within the stated limits."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from typing import IO, NamedTuple

from fastapi import Request
from starlette.formparsers import MultiPartException, MultiPartParser

from taskbook.errors import Invalid, TooLarge
from taskbook.forms import submissions

MAX_BYTES = 100_000_000
MAX_FILES = 1000
MAX_FIELDS = 20
XML_PART = "xml_submission_file"
TOO_LARGE = (
    f"This is larger than {MAX_BYTES // 10**6} MB, the most that one upload may be. "
    "The form is safe on the phone."
)


class Upload(NamedTuple):
    xml: bytes
    files: dict[str, IO[bytes]]  # By name. The large ones wait on the disk.


@asynccontextmanager
async def read(request: Request) -> AsyncIterator[Upload]:
    """Give a post's XML and files for as long as the block lasts, or refuse."""
    if int(request.headers.get("content-length", 0)) > MAX_BYTES:
        raise TooLarge(TOO_LARGE)
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise Invalid("A form must be sent as multipart/form-data.")
    parser = MultiPartParser(
        request.headers,
        _limited(request),
        max_files=MAX_FILES,
        max_fields=MAX_FIELDS,
        max_part_size=submissions.MAX_BYTES,
    )
    try:
        parts = await parser.parse()
    except MultiPartException as error:
        raise Invalid(f"The upload cannot be read. {error.message}") from None
    try:
        form = parts.get(XML_PART)
        if form is None:
            raise Invalid(f'The upload has no part "{XML_PART}".')
        xml = form.encode() if isinstance(form, str) else await form.read(submissions.MAX_BYTES + 1)
        sent = [(name, part) for name, part in parts.multi_items() if not isinstance(part, str)]
        # Collect names a part after its file. Other senders may name only the file.
        files: dict[str, IO[bytes]] = {part.filename or "": part.file for _, part in sent}
        yield Upload(xml, files | {name: part.file for name, part in sent})
    finally:
        await parts.close()


async def _limited(request: Request) -> AsyncGenerator[bytes, None]:
    """Yield a body that may be chunked, and so need not have said how long it is."""
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > MAX_BYTES:
            raise TooLarge(TOO_LARGE)
        yield chunk
