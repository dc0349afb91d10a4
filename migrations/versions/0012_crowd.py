"""A part of the next format."""

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    pass
