"""The command that makes an XLSForm or an XForm into a book."""

import json as json_format
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from taskbook.cli import common
from taskbook.cli.common import JsonFlag, Slug, say
from taskbook.errors import Invalid, Refusal, printable
from taskbook.forms.reading import limits
from taskbook.forms.reading.roles import Picks
from taskbook.messages.base import counted
from taskbook.services.books.usable import Milestones
from taskbook.services.transfer.form_imports import packs, proposals, publishing
from taskbook.services.transfer.form_imports.publishing import NoTarget, Outcome
from taskbook.services.transfer.imports.choices import split_list

commands = typer.Typer()

CHANGES_SHOWN = 20
HOW_TO_GIVE_A_TARGET = (
    "Add one for the experts with --target verdict=good,bad, or make a question the target with "
    "--target QUESTION."
)


@commands.command("form")
def form(
    slug: Slug,
    file: Annotated[
        Path, typer.Argument(help="An XLSForm or XForm, or a ZIP that holds one with its files.")
    ],
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY[=LEVEL,LEVEL]", help="A choice for the experts, or a question of the form."
        ),
    ] = None,
    inputs: Annotated[
        list[str] | None,
        typer.Option(
            "--input", metavar="KEY", help="A question, count(REPEAT) or sum(QUESTION) to read."
        ),
    ] = None,
    attach: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A list or picture, or a folder or ZIP of them."),
    ] = None,
    subject: Annotated[str, typer.Option(metavar="KEY", help="It names the plot or patient.")] = "",
    reference: Annotated[str, typer.Option(metavar="KEY", help="It names the record.")] = "",
    other_form: Annotated[
        bool, typer.Option("--other-form", help="Replace the book's form by an unrelated one.")
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Make an ODK or Kobo form into a book, or into the book's next version.

    A book keeps its inputs, targets and attachments. With no input it only collects.
    """
    targets = dict(map(_target, target or []))
    picks = Picks(inputs or [], targets=targets, subject=subject, reference=reference)
    with common.database() as db:
        try:
            pack = packs.unpack(_files([file, *(attach or [])]))
            pack.required_form()
            proposal = proposals.propose(db, slug, pack)
            if proposal.doubt and not other_form:
                raise Invalid(f"{proposal.doubt} Give it a new book, or add --other-form.")
            spec = publishing.spec_of(proposal, picks)
            outcome = publishing.publish(db, None, slug, proposal, spec)
        except NoTarget as refusal:
            raise Invalid(f"{refusal} {HOW_TO_GIVE_A_TARGET} Nothing was imported.") from None
        except Refusal as refusal:
            raise Invalid(f"{refusal} Nothing was imported.") from None
    for line in (*proposal.warnings, *proposal.design.notes, *outcome.changes[:CHANGES_SHOWN]):
        say(line)
    if (more := len(outcome.changes) - CHANGES_SHOWN) > 0:
        say(f"There are {counted(more, 'more change')}.")
    typer.echo(_as_json(outcome) if json else "\n".join(_in_words(slug, outcome)))


def _target(option: str) -> tuple[str, list[str]]:
    key, has_levels, listed = option.partition("=")
    levels = split_list(listed)
    if not key.strip() or (has_levels and len(levels) < 2):
        raise Invalid("Write --target KEY=LEVEL,LEVEL with at least two levels, or --target KEY.")
    return key.strip(), levels


def _files(paths: list[Path]) -> Iterator[packs.File]:
    """Yield each file, and those directly in each folder."""
    for path in paths:
        try:
            for file in sorted(path.glob("[!.]*.*")) if path.is_dir() else [path]:
                with file.open("rb") as opened:
                    data = opened.read(limits.MAX_TOTAL_BYTES + 1)
                limits.check_size(len(data), limits.MAX_TOTAL_BYTES, f"{file} is")
                yield printable(file.name, 255), data
        except OSError as error:
            raise Invalid(f"Cannot read {error.filename or path}: {error.strerror}.") from None


def _as_json(outcome: Outcome) -> str:
    standing = outcome.standing
    return json_format.dumps(
        {
            "version": standing.version,
            "fields": outcome.fields,
            "browser": not standing.obstacles,
            "unsupported": list(map(str, standing.unsupported)),
            "missing": standing.missing,
            "changed": outcome.is_changed,
        }
    )


def _in_words(slug: str, outcome: Outcome) -> Iterator[str]:
    standing = outcome.standing
    news = "is published" if outcome.is_changed else "has this form already, and stays as it is"
    yield f'Version {standing.version} of "{slug}" {news}: {counted(outcome.fields, "field")}.'
    if milestones := Milestones.if_any(outcome.spec):
        needed = counted(milestones.k_dense, "labelled record")
        yield f"With {counted(milestones.n, 'input')}, a full model needs {needed}."
    else:
        yield "It collects, and trains once it has an input. Give the form again with --input KEY."
    if standing.obstacles:
        yield "Taskbook's own terminal cannot run all of it:"
    else:
        yield "The whole form also runs on Taskbook's own terminal."
    yield from (f"- {message}" for message in (*standing.obstacles, *standing.details))
    if standing.missing:
        yield "To add the missing files, give the form again with --attach FILE."
