import io
from dataclasses import replace

import chess.pgn
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sgfmill import sgf

import arena
from arena.core.limits import Limits
from arena.core.match import Entrant, Forfeit, Match, Play, Pool, rank
from arena.core.notation import replay_match, setup_move
from arena.plugins.formats.annotations import annotate, write_comments
from arena.plugins.formats.pgn import Pgn
from arena.plugins.formats.sgf import Sgf
from arena.records import LoggedMatch, Record
from arena.transfer.exporter import export_matches
from arena.transfer.importer import ImportOptions, import_files
from tests.tournament.test_runner import stored

NAMES = ('Zoë "]" \\', "b")
BLACK_TO_MOVE = "6k1/8/8/8/8/8/r4PPP/6K1 b - - 3 40"
INFO = {"score": -35, "depth": 7, "nodes": 300, "pv": " ".join(["g1f3"] * 30)}
TAGS = '[White "a"]\n[Black "b"]\n[Result "0-1"]\n\n'


def match_of(spec, moves, returns=(-1.0, 1.0), opening=0, termination="normal", forfeits=()):
    given, played = [None] * opening, len(moves) - opening
    play = Play(
        returns,
        rank(returns, forfeits),
        moves,
        [0.0] * opening + [0.25] * played,
        given + [INFO] * played,
        termination=termination,
        forfeits=forfeits,
    )
    pool = Pool.of(arena.load_game(spec), Limits(move_seconds=1))
    entrants = tuple(Entrant(name, "imported") for name in NAMES)
    return Match("a" * 32, pool, entrants, play, opening=opening)


def written(format, match):
    out = io.StringIO()
    format.write(out, [LoggedMatch(match, NAMES, (0, 0), {})], 2)
    return out.getvalue()


@pytest.fixture
def imported(tmp_path):
    def import_text(name, text, game=None):
        (tmp_path / name).write_text(text, encoding="utf-8")
        import_files([tmp_path / name], tmp_path / "a.db", ImportOptions(game))
        return stored(tmp_path / "a.db")

    return import_text


LATE = {"termination": "timeout", "forfeits": (Forfeit(0, "timeout", "took too long"),)}
MATCHES = [
    match_of("chess", ["f2f3", "e7e5", "g2g4", "d8h4"], opening=2),
    match_of("chess", [setup_move(BLACK_TO_MOVE), "a2a1"], opening=1),
    match_of("chess", ["e2e4"], (0.0, 0.0), termination="adjudicated_draw"),
    match_of("chess", ["e2e4", "e7e5"], **LATE),
    match_of("go(size=9)", ["E5", "J9", "pass", "pass"], opening=1),
    match_of("go(komi=0.5)", ["setup:B_D4_Q16_W_PL_W", "C3"], opening=1, termination="resigned"),
    match_of("go(size=25)", ["U6", "pass"], **LATE),
]


@pytest.mark.parametrize("match", MATCHES)
def test_an_exported_game_imports_as_it_was(imported, match):
    name, format = ("a.pgn", Pgn()) if match.pool.game == "chess" else ("a.sgf", Sgf())
    (found,) = imported(name, written(format, match))
    assert (found.id, found.pool, found.agents) == (match.id, match.pool, NAMES)
    for field in "moves", "seconds", "infos", "returns", "forfeits":
        assert list(getattr(found.play, field)) == list(getattr(match.play, field))
    assert (found.opening, found.termination) == (match.opening, match.termination)
    assert replay_match(found)[1] == replay_match(match)[1]


def test_python_chess_reads_an_exported_game():
    game = chess.pgn.read_game(io.StringIO(written(Pgn(), MATCHES[1])))
    assert (game.errors, game.headers["FEN"]) == ([], BLACK_TO_MOVE)
    assert game.end().board().is_checkmate()
    assert game.end().comments[0].startswith("-0.35/7 0.250s, n=300")


def test_chess960_is_exported_with_its_start_and_castles(imported):
    moves = ["sp518", "g1f3", "g8f6", "e2e3", "e7e6", "f1e2", "f8e7", "e1h1"]
    match = match_of("chess(chess960=true)", moves, termination="resigned")
    text = written(Pgn(), match)
    assert '[Variant "Chess960"]' in text
    assert "O-O" in text
    assert replay_match(imported("a.pgn", text)[0])[1].states == replay_match(match)[1].states


@pytest.mark.parametrize(
    ("tag", "result", "warning"),
    [
        ('[Variant "Atomic"]', "0-1", "a.pgn:1: a game of another Variant counts as chess"),
        ('[Variant "Standard"]', "1-0", "a.pgn:1: a game's moves are illegal or contradict its"),
        ('[Variant "Standard"]', "0-1", ""),
    ],
)
def test_a_doubtful_game_of_chess_draws_a_warning(imported, caplog, tag, result, warning):
    tags = f'[White "a"]\n[Black "b"]\n[Result "{result}"]\n{tag}'
    assert imported("a.pgn", f"{tags}\n\n1. f3 e5 2. a3 a6 3. g4 Qh4# {result}\n", "chess")
    assert warning in caplog.text
    assert len(caplog.records) == bool(warning)


def test_sgfmill_reads_an_exported_game():
    game = sgf.Sgf_game.from_string(written(Sgf(), MATCHES[4]))
    assert (game.get_size(), game.get_komi(), game.root.get("RE")) == (9, 7.5, "W+7.5")
    moves = [node.get_move() for node in game.get_main_sequence()[1:]]
    assert moves == [("b", (4, 4)), ("w", (8, 8)), ("b", None), ("w", None)]


def test_sgf_refuses_another_game():
    with pytest.raises(arena.InputError, match="not of chess"):
        written(Sgf(), MATCHES[0])


@given(st.sampled_from(["score", "mate"]), st.integers(-999, 999), st.text())
def test_a_comment_keeps_the_score_and_no_text_can_end_it(key, value, text):
    play = replace(MATCHES[2].play, infos=[{key: value, "pv": text, "depth": text}])
    comments = write_comments(replace(MATCHES[2], play=play))
    assert not set(comments[0]) & set("{}]\n")
    assert annotate(Record(1, NAMES, (0, 0)), ["e2e4"], comments).infos[0][key] == value


@pytest.mark.parametrize("moves", ["1. d4 d5", "1. e4 e5 2. Nf3 Nc6 3. Ke3", ""])
def test_padding_and_illegal_moves_leave_a_result_alone(imported, moves):
    (match,) = imported("a.pgn", f"{TAGS}{moves} 0-1", "chess")
    assert (match.moves, match.termination, match.pool) == (None, "normal", Pool("chess"))


@pytest.mark.parametrize("words", ["go", "chess (blitz)"])
def test_results_keep_the_pool_that_their_words_named(imported, words):
    assert imported("a.pgn", TAGS, words)[0].pool == Pool(words)


def test_other_programs_sgf_keeps_its_own_result(imported):
    game = "(;SZ[9]KM[6.5]PB[a]PW[b]RE[{}];B[ee];W[{}];B[];W[])\n"
    games = [("B+3.5", "aa"), ("W+Resign", "ee"), ("Void", "bb")]
    matches = imported("a.sgf", "".join(game.format(*each) for each in games), "go")
    assert {match.pool.game for match in matches} == {"go(size=9, komi=6.5)"}
    found = {match.termination: (match.returns, match.moves is None) for match in matches}
    assert found == {"adjudicated": ((1, -1), False), "resigned": ((-1, 1), True)}


@pytest.mark.corpus
def test_the_games_of_fastchess_come_out_as_they_went_in(corpus, imported, tmp_path):
    def games(text):
        records = iter(lambda file=io.StringIO(text): chess.pgn.read_game(file), None)  # noqa: B008
        return sorted(
            (
                [record.headers[tag] for tag in ("White", "FEN", "Result", "Termination")],
                [
                    (node.uci(), node.comments[0].split(",")[0].split())
                    for node in record.mainline()
                ],
            )
            for record in records
        )

    text = (corpus / "chess/fastchess_adjudicated.pgn").read_text()
    assert len(imported("a.pgn", text, "chess")) == 40
    export_matches(tmp_path / "a.db", tmp_path / "out.pgn")
    assert games((tmp_path / "out.pgn").read_text()) == games(
        text.replace("{0.00", "{+0.00").replace("{-0.00", "{+0.00")
    )
