"""Each match's limits, a tournament's settings, void matches, and ratings by a newer method."""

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
    # The stored intervals took forfeits for repeats, so every scope is to be rated again.
    op.execute("UPDATE scopes SET rated = 0")
