"""Carry replies between the field and the experts."""

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    pass
