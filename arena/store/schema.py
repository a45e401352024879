"""The tables. A change here needs a migration, and `REVISION` must name the newest one."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    UniqueConstraint,
    text,
)

REVISION = "0001"
VERSION_TABLE = "arena_version"

metadata = MetaData()

pools = Table(
    "pools",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("game", Text, nullable=False),
    Column("rules_version", Text, nullable=False),
    Column("clock", Text, nullable=False),
    Column("scoring", Text, nullable=False),
    # TrueSkill's tau. When it is set, matches are rated by date rather than by id.
    Column("drift", Double),
    UniqueConstraint("game", "rules_version", "clock", name="one_pool"),
)

entrants = Table(
    "entrants",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("version", Text, nullable=False),
    UniqueConstraint("name", "version", name="one_entrant"),
)

# A scope is a set of matches that is rated together: a whole pool, or one tournament in it.
scopes = Table(
    "scopes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("pool_id", ForeignKey("pools.id"), nullable=False),
    Column("tournament", Text, nullable=False),  # empty for the whole pool
    Column("matches", Integer, nullable=False),
    Column("rated", Integer, nullable=False),  # how many of them the stored ratings cover
    UniqueConstraint("pool_id", "tournament", name="one_scope"),
)

# The latest run of each tournament.
tournaments = Table(
    "tournaments",
    metadata,
    Column("scope_id", ForeignKey("scopes.id"), primary_key=True),
    Column("seed", Text, nullable=False),  # decimal, since it has 128 bits
    Column("status", Text, nullable=False),
    Column("planned", Integer, nullable=False),
    Column("played", Integer, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
    Column("entries", Text, nullable=False),  # JSON
    Column("pins", Text, nullable=False),  # JSON
)

# When each entrant last entered a scope, which decides a name's latest version.
entries = Table(
    "entries",
    metadata,
    Column("scope_id", ForeignKey("scopes.id"), primary_key=True),
    Column("entrant_id", ForeignKey("entrants.id"), primary_key=True),
    Column("entered_at", Double, nullable=False),
)

matches = Table(
    "matches",
    metadata,
    # Other tables refer to this running number: rows keyed by a hash would land all over the file.
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("id", String(32), nullable=False),
    Column("pool_id", ForeignKey("pools.id"), nullable=False),
    Column("played_at", Double),
    Column("termination", Text, nullable=False),
    Column("seed", Text),
    Column("deal", Text),
    Column("opening", Integer, nullable=False),
    Column("repetition", Integer, nullable=False),
    Column("sample_key", BigInteger, nullable=False),  # shared with the same opening or deal
    Column("game_key", BigInteger, nullable=False),  # shared with move-for-move repeats
    Column("moves", Text),  # JSON, as are the next two
    Column("microseconds", Text),
    Column("infos", Text),
    UniqueConstraint("id", name="one_match"),
    Index("matches_by_pool", "pool_id", "number"),
)

seats = Table(
    "seats",
    metadata,
    Column("match_number", ForeignKey("matches.number"), primary_key=True),
    Column("seat", Integer, primary_key=True),
    Column("entrant_id", ForeignKey("entrants.id"), nullable=False),
    Column("rank", Integer, nullable=False),
    Column("score", Double, nullable=False),  # the seat's return
    Column("at_fault", Boolean, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("moves", Integer, nullable=False),
    Index("seats_by_entrant", "entrant_id", "match_number"),
    Index(
        "faults_by_entrant",
        "entrant_id",
        "at_fault",  # Redundant, but SQLite would otherwise prefer the index above.
        "match_number",
        sqlite_where=text("at_fault = 1"),
        postgresql_where=text("at_fault"),
    ),
    sqlite_with_rowid=False,
)

# Forfeits and output, for the few seats that have either.
reports = Table(
    "reports",
    metadata,
    Column("match_number", ForeignKey("matches.number"), primary_key=True),
    Column("seat", Integer, primary_key=True),
    Column("termination", Text),  # null unless the seat forfeited
    Column("reason", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("log", Text, nullable=False),
)

tournament_matches = Table(
    "tournament_matches",
    metadata,
    Column("scope_id", ForeignKey("scopes.id"), primary_key=True),
    Column("match_number", ForeignKey("matches.number"), primary_key=True),
    sqlite_with_rowid=False,
)

# The undated results of each imported file, by which a later copy of it is recognised.
sources = Table(
    "sources",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("salt", String(32), nullable=False),
    Column("size", Integer, nullable=False),
    Column("fingerprints", LargeBinary, nullable=False),
)

# The last two tables are derived, and `arena ratings rebuild` makes them again.
ratings = Table(
    "ratings",
    metadata,
    Column("scope_id", ForeignKey("scopes.id"), primary_key=True),
    Column("entrant_id", ForeignKey("entrants.id"), primary_key=True),
    Column("mu", Double, nullable=False),
    Column("sigma", Double, nullable=False),
    Column("wins", Integer, nullable=False),
    Column("draws", Integer, nullable=False),
    Column("losses", Integer, nullable=False),
    Column("faults", Integer, nullable=False),
    Column("mean_return", Double),
    Column("return_low", Double),
    Column("return_high", Double),
    Column("elo", Double),
    Column("elo_low", Double),
    Column("elo_high", Double),
    Column("component", Integer, nullable=False),  # entrants in different ones never met
    Column("seconds_per_move", Double),
)

pairings = Table(
    "pairings",
    metadata,
    Column("scope_id", ForeignKey("scopes.id"), primary_key=True),
    Column("entrant_id", ForeignKey("entrants.id"), primary_key=True),
    Column("opponent_id", ForeignKey("entrants.id"), primary_key=True),
    Column("seat", Integer, primary_key=True),
    Column("wins", Integer, nullable=False),
    Column("draws", Integer, nullable=False),
    Column("losses", Integer, nullable=False),
    Column("distinct_games", Integer, nullable=False),
    Column("total_return", Double, nullable=False),
    sqlite_with_rowid=False,
)
