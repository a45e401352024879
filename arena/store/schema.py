"""The tables. A change here needs a migration, and `REVISION` must name the newest one.

Writers take turns, so ids are simply counted up, and are the same in every kind of database.
The tables that grow with the log declare no foreign keys, which PostgreSQL would check row by
row at a greater cost than that of storing the row. Deleting a match must delete its rows too.
"""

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
    Table,
    Text,
    UniqueConstraint,
    text,
)

REVISION = "0002"
VERSION_TABLE = "arena_version"

# PostgreSQL is held to SQLite's ways: text sorts by its bytes, and a count has 64 bits.
TEXT = Text().with_variant(Text(collation="C"), "postgresql")
COUNT = BigInteger().with_variant(Integer(), "sqlite")

metadata = MetaData()

pools = Table(
    "pools",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("game", TEXT, nullable=False),
    Column("rules_version", TEXT, nullable=False),
    Column("clock", TEXT, nullable=False),
    Column("scoring", TEXT, nullable=False),
    # TrueSkill's tau. When it is set, matches are rated by date rather than by id.
    Column("drift", Double),
    Column("teams", TEXT),  # JSON: the number of each seat's team; null where all play alone
    Column("roles", TEXT),  # JSON: each seat's role; null if the game names none
    UniqueConstraint("game", "rules_version", "clock", name="one_pool"),
)

entrants = Table(
    "entrants",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", TEXT, nullable=False),
    Column("version", TEXT, nullable=False),
    UniqueConstraint("name", "version", name="one_entrant"),
)

# A scope is a set of matches that is rated together: a whole pool, or one tournament in it.
scopes = Table(
    "scopes",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("pool_id", ForeignKey("pools.id"), nullable=False),
    Column("tournament", TEXT, nullable=False),  # empty for the whole pool
    Column("matches", COUNT, nullable=False),
    Column("rated", COUNT, nullable=False),  # how many of them the stored ratings cover
    UniqueConstraint("pool_id", "tournament", name="one_scope"),
)

# The latest run of each tournament.
tournaments = Table(
    "tournaments",
    metadata,
    Column("scope_id", ForeignKey("scopes.id"), primary_key=True),
    Column("seed", TEXT, nullable=False),  # decimal, since it has 128 bits
    Column("status", TEXT, nullable=False),
    Column("planned", COUNT, nullable=False),
    Column("played", COUNT, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
    Column("entries", TEXT, nullable=False),  # JSON
    Column("pins", TEXT, nullable=False),  # JSON
    Column("settings", TEXT),  # JSON; null if Arena 0.1.0 began the tournament
)

# When each entrant last entered a scope, which decides a name's latest version.
entries = Table(
    "entries",
    metadata,
    Column("scope_id", ForeignKey("scopes.id"), primary_key=True),
    Column("entrant_id", ForeignKey("entrants.id"), primary_key=True),
    Column("entered_at", Double, nullable=False),
    Column("retired", Boolean),  # true once it has left a contest, and false while on its ladder
)

matches = Table(
    "matches",
    metadata,
    # Other tables refer to this running number: rows keyed by a hash would land all over the file.
    Column("number", COUNT, primary_key=True, autoincrement=False),
    Column("id", TEXT, nullable=False),
    Column("pool_id", Integer, nullable=False),
    Column("played_at", Double),
    Column("termination", TEXT, nullable=False),
    Column("seed", TEXT),
    Column("deal", TEXT),
    Column("opening", COUNT, nullable=False),
    Column("repetition", COUNT, nullable=False),
    Column("sample_key", BigInteger, nullable=False),  # shared with the same opening or deal
    Column("game_key", BigInteger, nullable=False),  # shared with move-for-move repeats
    Column("moves", TEXT),  # JSON, as are the next three
    Column("microseconds", TEXT),
    Column("infos", TEXT),
    Column("limits", TEXT),  # null if they are not known
    Column("texts", LargeBinary),  # the notes `text`, laid out as `infos` is; JSON, through zlib
    UniqueConstraint("id", name="one_match"),
    Index("matches_by_pool", "pool_id", "number"),
)

seats = Table(
    "seats",
    metadata,
    Column("match_number", COUNT, primary_key=True),
    Column("seat", Integer, primary_key=True),
    Column("entrant_id", Integer, nullable=False),
    Column("rank", Integer, nullable=False),
    Column("score", Double, nullable=False),  # the seat's return
    Column("at_fault", Boolean, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("moves", COUNT, nullable=False),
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
    Column("match_number", COUNT, primary_key=True),
    Column("seat", Integer, primary_key=True),
    Column("termination", TEXT),  # null unless the seat forfeited
    Column("reason", TEXT, nullable=False),
    Column("detail", TEXT, nullable=False),
    Column("log", TEXT, nullable=False),
    Column("info", LargeBinary),  # the notes of the move that forfeited; JSON, through zlib
    Column("seconds", Double),
)

# What language models used, for the few seats that have noted any.
usage = Table(
    "usage",
    metadata,
    Column("match_number", COUNT, primary_key=True),
    Column("seat", Integer, primary_key=True),
    Column("entrant_id", Integer, nullable=False),
    Column("input_tokens", COUNT, nullable=False),
    Column("output_tokens", COUNT, nullable=False),
    Column("cost", Double, nullable=False),
    Column("illegal_tries", COUNT, nullable=False),
    Index("usage_by_entrant", "entrant_id"),
    sqlite_with_rowid=False,
)

# Servers' answers in matches that are not yet stored, so that none is paid for twice.
answers = Table(
    "answers",
    metadata,
    Column("match_id", TEXT, primary_key=True),
    Column("request", TEXT, primary_key=True),  # a hash
    Column("answer", LargeBinary, nullable=False),  # JSON, through zlib
)

tournament_matches = Table(
    "tournament_matches",
    metadata,
    Column("scope_id", Integer, primary_key=True),
    Column("match_number", COUNT, primary_key=True),
    sqlite_with_rowid=False,
)

# Matches that were taken out of the log to be played again. They count nowhere.
void_matches = Table(
    "void_matches",
    metadata,
    Column("number", COUNT, primary_key=True, autoincrement=False),
    Column("id", TEXT, nullable=False),  # not unique, since a match can be voided again
    Column("pool_id", Integer, nullable=False),
    Column("voided_at", Double, nullable=False),
    Column("record", TEXT, nullable=False),  # JSON
    Index("void_matches_by_id", "id"),
)

# The undated results of each imported file, by which a later copy of it is recognised.
sources = Table(
    "sources",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("salt", TEXT, nullable=False),
    Column("size", COUNT, nullable=False),
    Column("fingerprints", LargeBinary, nullable=False),
)

# Other ids of stored matches, which an import learns when a record's id has changed.
aliases = Table(
    "aliases",
    metadata,
    Column("alias", TEXT, primary_key=True),
    Column("match_id", TEXT, nullable=False),
    sqlite_with_rowid=False,
)

contests = Table(
    "contests",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", TEXT, nullable=False),  # also that of its ladder's tournament
    Column("secret", TEXT, nullable=False),  # signs its site's cookies
    Column("frozen", Boolean, nullable=False),  # for its final
    UniqueConstraint("name", name="one_contest"),
)

authors = Table(
    "authors",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("contest_id", ForeignKey("contests.id"), nullable=False),
    Column("name", TEXT, nullable=False),
    Column("student", TEXT),  # the key of their row in the roster
    Column("token_hash", TEXT),  # null once it is revoked
    Column("entry_id", Integer),  # the submission that plays for them
    Column("disqualified", Boolean, nullable=False),
    UniqueConstraint("contest_id", "name", name="one_author"),
    Index("authors_by_token", "token_hash"),
)

submissions = Table(
    "submissions",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("author_id", ForeignKey("authors.id"), nullable=False),
    Column("label", TEXT, nullable=False),  # its files' names
    Column("received_at", Double, nullable=False),
    Column("status", TEXT, nullable=False),
    Column("version", TEXT),
    Column("reason", TEXT, nullable=False),
    Column("detail", TEXT, nullable=False),
    Index("submissions_by_author", "author_id", "id"),
    Index("submissions_by_status", "status"),
)

uploads = Table(
    "uploads",
    metadata,
    Column("submission_id", ForeignKey("submissions.id"), primary_key=True),
    Column("name", TEXT, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

# Matches that authors ask for against a baseline. They are outside the log, and count nowhere.
challenges = Table(
    "challenges",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("author_id", ForeignKey("authors.id"), nullable=False),
    Column("baseline", TEXT, nullable=False),
    Column("waiting", Boolean, nullable=False),
    Column("record", TEXT),  # JSON; null if it could not be played
    Index("challenges_by_author", "author_id", "id"),
    Index("challenges_waiting", "waiting"),
)

# The `game_key` of each of a ladder's matches, by which a repeat is known without reading the log.
ladder_games = Table(
    "ladder_games",
    metadata,
    Column("scope_id", Integer, primary_key=True),
    Column("game_key", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

# The last two tables are derived, and `arena ratings rebuild` makes them again.
ratings = Table(
    "ratings",
    metadata,
    Column("scope_id", ForeignKey("scopes.id"), primary_key=True),
    Column("entrant_id", ForeignKey("entrants.id"), primary_key=True),
    Column("role", TEXT, primary_key=True),  # empty in a game without roles
    Column("mu", Double, nullable=False),
    Column("sigma", Double, nullable=False),
    Column("wins", COUNT, nullable=False),
    Column("draws", COUNT, nullable=False),
    Column("losses", COUNT, nullable=False),
    Column("faults", COUNT, nullable=False),
    Column("mean_return", Double),
    Column("return_low", Double),
    Column("return_high", Double),
    Column("adjusted_return", Double),
    Column("adjusted_low", Double),
    Column("adjusted_high", Double),
    Column("elo", Double),
    Column("elo_low", Double),
    Column("elo_high", Double),
    Column("component", Integer, nullable=False),  # a role's groups, which never met
    Column("seconds_per_move", Double),
    Column("tier", Integer, nullable=False),  # equal tiers share a rank
    # Sets of the scope's rows: bit i, little-endian, is the i-th by entrant id and then by role.
    # They are null where ranges of ranks come from the intervals instead.
    Column("surely_better", LargeBinary),
    Column("surely_worse", LargeBinary),
)

pairings = Table(
    "pairings",
    metadata,
    Column("scope_id", Integer, primary_key=True),
    Column("entrant_id", Integer, primary_key=True),
    Column("opponent_id", Integer, primary_key=True),
    Column("seat", Integer, primary_key=True),  # the first that the entrant holds in its team
    Column("opponent_role", TEXT, primary_key=True),
    Column("wins", COUNT, nullable=False),
    Column("draws", COUNT, nullable=False),
    Column("losses", COUNT, nullable=False),
    Column("distinct_games", COUNT, nullable=False),
    Column("total_return", Double, nullable=False),
    sqlite_with_rowid=False,
)
