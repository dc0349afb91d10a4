"""Gives a design its attached files, and its choices the levels in those that are lists."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence

from taskbook.errors import Invalid, printable
from taskbook.forms import lists
from taskbook.forms.reading.choices import ITEMSETS, Declared
from taskbook.forms.reading.design import Design
from taskbook.forms.reading.texts import plain, shortened
from taskbook.messages import forms as said
from taskbook.messages.forms import Limitation
from taskbook.spec.levels import MAX_LEVELS
from taskbook.spec.text import CONTROL, folded, single_spaced

LONGEST_LINE = 200
IN_LIST = re.compile(r"""list_name = (['"])(.*?)\1""")

# Returns the stored file with a digest.
ReadStored = Callable[[str], bytes | None]


def attach(design: Design, files: Mapping[str, bytes], read_stored: ReadStored) -> list[bytes]:
    """Add the files that a design names, whatever the case of their names. Return those."""
    wanted = {folded(name): name for name in design.attachments}
    taken = {}
    for name, data in files.items():
        if known := name if name in design.attachments else wanted.get(folded(name)):
            taken[known] = data
            design.attachments[known] = hashlib.sha256(data).hexdigest()
        else:
            design.notes.append(f'The form does not use "{printable(name)}", so it is left out.')
    for name, digest in design.attachments.items():
        if digest and lists.is_list(name):
            rows = lists.rows(name, taken[name] if name in taken else read_stored(digest) or b"")
            for field in design.all_fields():
                if (field.get("source") or {}).get("name") == lists.stem(name):
                    _give_levels(design, field, name, rows)
    return list(taken.values())


def missing(attachments: Mapping[str, str]) -> list[Limitation]:
    """Name each of a spec's attachments that has not been added."""
    return [
        said.MissingList(file=name) if lists.is_list(name) else said.MissingMedia(file=name)
        for name, digest in attachments.items()
        if not digest
    ]


def _give_levels(design: Design, field: Declared, file: str, rows: Sequence[lists.Row]) -> None:
    source = field["source"]
    if source["name"] == ITEMSETS and (in_list := IN_LIST.match(source["filter"])):
        rows = [row for row in rows if row.get("list_name") == in_list[2]]
    columns = rows[0] if rows else {}
    if not rows:
        design.notes.append(f'"{field["key"]}" has no choices, as "{file}" has no rows for it.')
    elif not any(source["key_column"] in row for row in rows):
        headings = single_spaced(", ".join(columns))
        raise Invalid(
            f'The list "{file}" has no column "{source["key_column"]}", which "{field["key"]}" '
            f'takes its choices from. Its headings are read as "{printable(headings)}". '
            "Mend them, and give the list again."
        )
    if source["title_column"] not in columns:
        translated = (name for name in columns if name.startswith(f"{source['title_column']}:"))
        source["title_column"] = next(translated, source["title_column"])
    titles: dict[str, str] = {}
    for row in rows:
        if key := row.get(source["key_column"], "").strip():
            titles.setdefault(key, row.get(source["title_column"], ""))
    can_be_levels = all(len(key) <= LONGEST_LINE and not CONTROL.search(key) for key in titles)
    field["levels"] = [
        {"key": key, "title": shortened(single_spaced(plain(title)), LONGEST_LINE)}
        for key, title in (titles.items() if can_be_levels and len(titles) <= MAX_LEVELS else ())
    ]
