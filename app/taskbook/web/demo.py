"""What the demo adds to a server: links that sign in with no password, and a tour."""

from dataclasses import dataclass, field

from taskbook.services.accounts import tokens


@dataclass(frozen=True)
class Demo:
    toured: str  # The slug of the book that the tour is of.
    visitors: tuple[str, ...]  # The users whom a link signs in.
    secret: str = field(default_factory=tokens.new_secret)
