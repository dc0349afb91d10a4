"""Let the model take over, and send alerts by email."""

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    pass
