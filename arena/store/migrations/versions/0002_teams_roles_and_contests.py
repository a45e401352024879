"""Limits, settings, void matches, aliases, teams, roles, contests and language models."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
COUNT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

# The views that gain columns. `{teams}` and `{roles}` are those lists' items for the seat `s.seat`.
VIEWS = {
    "results": """
        SELECT m.id AS match_id, p.game, p.clock, m.played_at, s.seat, e.name AS agent, e.version,
            s.rank, s.score AS payoff, s.at_fault, m.termination, s.moves AS move_count, s.seconds,
            CAST({teams} AS INTEGER) AS team, {roles} AS role
        FROM seats s
        JOIN matches m ON m.number = s.match_number
        JOIN pools p ON p.id = m.pool_id
        JOIN entrants e ON e.id = s.entrant_id
    """,
    "standings": """
        SELECT p.game, p.clock, NULLIF(c.tournament, '') AS tournament, e.name AS agent, e.version,
            ROW_NUMBER() OVER (
                PARTITION BY c.id, e.name, r.role ORDER BY n.entered_at DESC, e.version DESC
            ) = 1 AND n.retired IS NOT TRUE AS latest,
            r.mu, r.sigma, r.wins + r.draws + r.losses AS games, r.wins, r.draws, r.losses,
            r.faults, r.mean_return, r.return_low, r.return_high, r.elo, r.elo_low, r.elo_high,
            r.component AS rating_group, r.adjusted_return, r.adjusted_low, r.adjusted_high,
            NULLIF(r.role, '') AS role
        FROM ratings r
        JOIN scopes c ON c.id = r.scope_id
        JOIN pools p ON p.id = c.pool_id
        JOIN entrants e ON e.id = r.entrant_id
        JOIN entries n ON n.scope_id = r.scope_id AND n.entrant_id = r.entrant_id
    """,
    "head_to_head": """
        SELECT p.game, p.clock, NULLIF(c.tournament, '') AS tournament, e.name AS agent, e.version,
            o.name AS opponent, o.version AS opponent_version, s.seat, s.wins, s.draws, s.losses,
            s.total_return, {roles} AS role, NULLIF(s.opponent_role, '') AS opponent_role
        FROM pairings s
        JOIN scopes c ON c.id = s.scope_id
        JOIN pools p ON p.id = c.pool_id
        JOIN entrants e ON e.id = s.entrant_id
        JOIN entrants o ON o.id = s.opponent_id
    """,
}
SEAT_ITEM = {
    "sqlite": "json_extract(p.{}, '$[' || s.seat || ']')",
    "postgresql": "(CAST(p.{} AS JSON) ->> s.seat)",
}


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
    op.create_table(
        "aliases",
        sa.Column("alias", TEXT, nullable=False),
        sa.Column("match_id", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("alias"),
        sqlite_with_rowid=False,
    )
    op.add_column("pools", sa.Column("teams", TEXT, nullable=True))
    op.add_column("pools", sa.Column("roles", TEXT, nullable=True))
    _add_contests()
    _add_language_models()
    for name in VIEWS:
        op.execute(f"DROP VIEW {name}")
    _replace_derived_tables()
    item = SEAT_ITEM[op.get_bind().dialect.name]
    for name, query in VIEWS.items():
        filled = query.format(teams=item.format("teams"), roles=item.format("roles"))
        op.execute(f"CREATE VIEW {name} AS {filled}")


def _add_contests() -> None:
    def key() -> sa.Column[int]:
        return sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False)

    def link(name: str, table: str) -> sa.Column[int]:
        return sa.Column(name, sa.Integer(), sa.ForeignKey(f"{table}.id"), nullable=False)

    op.add_column("entries", sa.Column("retired", sa.Boolean(), nullable=True))
    op.create_table(
        "contests",
        key(),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("secret", TEXT, nullable=False),
        sa.Column("frozen", sa.Boolean(), nullable=False),
        sa.UniqueConstraint("name", name="one_contest"),
    )
    op.create_table(
        "authors",
        key(),
        link("contest_id", "contests"),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("student", TEXT, nullable=True),
        sa.Column("token_hash", TEXT, nullable=True),
        sa.Column("entry_id", sa.Integer(), nullable=True),
        sa.Column("disqualified", sa.Boolean(), nullable=False),
        sa.UniqueConstraint("contest_id", "name", name="one_author"),
    )
    op.create_index("authors_by_token", "authors", ["token_hash"])
    op.create_table(
        "submissions",
        key(),
        link("author_id", "authors"),
        sa.Column("label", TEXT, nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("status", TEXT, nullable=False),
        sa.Column("version", TEXT, nullable=True),
        sa.Column("reason", TEXT, nullable=False),
        sa.Column("detail", TEXT, nullable=False),
    )
    op.create_index("submissions_by_author", "submissions", ["author_id", "id"])
    op.create_index("submissions_by_status", "submissions", ["status"])
    op.create_table(
        "uploads",
        link("submission_id", "submissions"),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("submission_id", "name"),
    )
    op.create_table(
        "challenges",
        key(),
        link("author_id", "authors"),
        sa.Column("baseline", TEXT, nullable=False),
        sa.Column("waiting", sa.Boolean(), nullable=False),
        sa.Column("record", TEXT, nullable=True),
    )
    op.create_index("challenges_by_author", "challenges", ["author_id", "id"])
    op.create_index("challenges_waiting", "challenges", ["waiting"])
    op.create_table(
        "ladder_games",
        sa.Column("scope_id", sa.Integer(), nullable=False),
        sa.Column("game_key", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("scope_id", "game_key"),
        sqlite_with_rowid=False,
    )


def _add_language_models() -> None:
    op.add_column("matches", sa.Column("texts", sa.LargeBinary(), nullable=True))
    op.add_column("reports", sa.Column("info", sa.LargeBinary(), nullable=True))
    op.add_column("reports", sa.Column("seconds", sa.Double(), nullable=True))
    op.create_table(
        "usage",
        sa.Column("match_number", COUNT, nullable=False),
        sa.Column("seat", sa.Integer(), nullable=False),
        sa.Column("entrant_id", sa.Integer(), nullable=False),
        sa.Column("input_tokens", COUNT, nullable=False),
        sa.Column("output_tokens", COUNT, nullable=False),
        sa.Column("cost", sa.Double(), nullable=False),
        sa.Column("illegal_tries", COUNT, nullable=False),
        sa.PrimaryKeyConstraint("match_number", "seat"),
        sqlite_with_rowid=False,
    )
    op.create_index("usage_by_entrant", "usage", ["entrant_id"])
    op.create_table(
        "answers",
        sa.Column("match_id", TEXT, nullable=False),
        sa.Column("request", TEXT, nullable=False),
        sa.Column("answer", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("match_id", "request"),
    )


def _replace_derived_tables() -> None:
    """Make `ratings` and `pairings` anew, with a role in their keys, to be filled from the log."""
    op.drop_table("ratings")
    op.drop_table("pairings")
    op.execute("UPDATE scopes SET rated = 0")
    estimates = (
        *("mean_return", "return_low", "return_high"),
        *("adjusted_return", "adjusted_low", "adjusted_high"),
        *("elo", "elo_low", "elo_high"),
    )
    op.create_table(
        "ratings",
        sa.Column("scope_id", sa.Integer(), nullable=False),
        sa.Column("entrant_id", sa.Integer(), nullable=False),
        sa.Column("role", TEXT, nullable=False),
        sa.Column("mu", sa.Double(), nullable=False),
        sa.Column("sigma", sa.Double(), nullable=False),
        *(sa.Column(name, COUNT, nullable=False) for name in ("wins", "draws", "losses", "faults")),
        *(sa.Column(name, sa.Double(), nullable=True) for name in estimates),
        sa.Column("component", sa.Integer(), nullable=False),
        sa.Column("seconds_per_move", sa.Double(), nullable=True),
        sa.Column("tier", sa.Integer(), nullable=False),
        sa.Column("surely_better", sa.LargeBinary(), nullable=True),
        sa.Column("surely_worse", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["entrant_id"], ["entrants.id"]),
        sa.ForeignKeyConstraint(["scope_id"], ["scopes.id"]),
        sa.PrimaryKeyConstraint("scope_id", "entrant_id", "role"),
    )
    op.create_table(
        "pairings",
        sa.Column("scope_id", sa.Integer(), nullable=False),
        sa.Column("entrant_id", sa.Integer(), nullable=False),
        sa.Column("opponent_id", sa.Integer(), nullable=False),
        sa.Column("seat", sa.Integer(), nullable=False),
        sa.Column("opponent_role", TEXT, nullable=False),
        *(sa.Column(name, COUNT, nullable=False) for name in ("wins", "draws", "losses")),
        sa.Column("distinct_games", COUNT, nullable=False),
        sa.Column("total_return", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("scope_id", "entrant_id", "opponent_id", "seat", "opponent_role"),
        sqlite_with_rowid=False,
    )
