"""Each match's limits, a tournament's settings, void matches, and what ranks are read from."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
COUNT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("matches", sa.Column("limits", TEXT, nullable=True))
    op.add_column("tournaments", sa.Column("settings", TEXT, nullable=True))
    op.create_table(
        "void_matches",
        sa.Column("number", COUNT, autoincrement=False, nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("pool_id", sa.Integer(), nullable=False),
        sa.Column("voided_at", sa.Double(), nullable=False),
        sa.Column("record", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("void_matches_by_id", "void_matches", ["id"])
    op.add_column("ratings", sa.Column("tier", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("ratings", sa.Column("surely_better", sa.LargeBinary(), nullable=True))
    op.add_column("ratings", sa.Column("surely_worse", sa.LargeBinary(), nullable=True))
    # Rating every scope again fills those, and corrects intervals that took forfeits for repeats.
    op.execute("UPDATE scopes SET rated = 0")
