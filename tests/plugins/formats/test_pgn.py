import pytest

from arena.records import BadRecord, Skipped


def game(result="1-0", moves="", white="a"):
    return f'[White "{white}"]\n[Black "b"]\n[Result "{result}"]\n\n{moves} {result}\n\n'


def test_comments_and_variations_hide_no_game_and_add_none(read):
    moves = "1. e4 {a comment\n[%clk 0:01] 0-1 ( } e5 (1... c5 (1... e6) 0-1) 2.Nf3!? $1 ; 0-1 {\n"
    text = "% by hand\n" + game(moves=moves) + game("*") + game("1/2-1/2", white=r"\"x\" \\")
    first, unfinished, last = read("g.pgn", text)
    assert (first.line, first.returns, first.label.split()) == (2, (1, -1), ["e4", "e5", "Nf3"])
    assert (unfinished, last.names, last.returns) == (Skipped(), ('"x" \\', "b"), (0, 0))


def test_games_of_tags_alone_are_told_apart(read):
    text = '[White "a"][Black "b"][Result "0-1"][Date "1970.02.??"]\r' * 2
    assert [(r.returns, r.played_at) for r in read("g.pgn", text)] == [((-1, 1), 31 * 86_400)] * 2


def test_latin_1_in_a_comment_does_no_harm(read):
    assert read("g.pgn", game(moves="{très bien}").encode("latin-1"))[0].names == ("a", "b")


@pytest.mark.parametrize(
    ("moves", "kept"),
    [("1. 1 2 2. 1 2 3. 1 2 4. 1", list("1212121")), ("1. 1 2", None), ("1. d4 d5", None)],
)
def test_moves_are_kept_only_if_they_are_a_whole_game(read, moves, kept):
    assert read("g.pgn", game(moves=moves), "connect_four")[0].moves == kept


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (game("2-0"), '"2-0" is not a result'),
        (game(white="?"), "no White tag"),
        (game(moves="0-1"), "its moves end with 0-1"),
        (game(moves="{oops"), "the comment on line 11 is never closed"),
        (game().replace('"a"', "a"), "line 7 should be a tag"),
    ],
)
def test_a_bad_game_has_its_line_and_spoils_no_other(read, text, problem):
    before, bad, after = read("g.pgn", game() + text + game())
    assert isinstance(bad, BadRecord)
    assert (before.line, bad.line, after.line) == (1, 7, 13)
    assert problem in bad.problem


@pytest.mark.parametrize(
    ("text", "games"),
    [
        ((game(moves="1. e4") * 2).replace("\n", " "), 2),
        ("{ made by\n[a tool] }\n" + game(), 1),
        (game().replace("]\n[Black", "] {first} [Black"), 1),
    ],
)
def test_tags_are_found_wherever_they_stand(read, text, games):
    assert [record.names for record in read("g.pgn", text)] == [("a", "b")] * games


def test_an_unfinished_game_needs_no_players(read):
    assert read("g.pgn", game("*", white="?")) == [Skipped()]


def test_a_collection_may_mix_latin_1_and_utf_8(read):
    text = game(white="Réti")
    records = read("g.pgn", text.encode("latin-1") + text.encode())
    assert [record.names[0] for record in records] == ["Réti", "Réti"]


def test_the_utc_tags_date_a_game(read):
    (record,) = read("g.pgn", '[UTCDate "1970.01.02"][UTCTime "01:00:05"]' + game())
    assert record.played_at == 86_400 + 3_605
