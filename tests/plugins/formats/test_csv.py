import pytest

from arena.core.errors import InputError
from arena.records import BadRecord, Skipped

WIN, DRAW, LOSS = (1, -1), (0, 0), (-1, 1)
DAY = 86_400


@pytest.mark.parametrize(
    "text",
    [
        "player1,player2,result\na,b,1-0\nb,c,1/2-1/2\nc,a,0-1\n",
        "\ufeffWHITE;BLACK;RESULT\r\na;b;1\r\n;;\r\n\r\nb;c;0,5\r\nc;a;0\r\n",
        "Club night, week 1\n\nTeam 1\tTeam 2\tOutcome\na\tb\tWin\nB\tc\tDRAW\n C \tA\tloss\n",
        "winner,home,away\na,a,b\ndraw,b,c\naway,c,a\n",
        "game,agent_a,agent_b,score\n1,a,b,1 \u2013 0\n2,b,c,½-½\n3,c,a,0:1\n",
    ],
)
def test_results_read_the_same_however_they_are_written(read, text):
    found = [(record.names, record.returns) for record in read("r.csv", text)]
    assert found == [(("a", "b"), WIN), (("b", "c"), DRAW), (("c", "a"), LOSS)]


@pytest.mark.parametrize(
    ("text", "format", "returns"),
    [
        ("team1,team2,score1,score2,result1\na,b,48,0,1", None, (48, 0)),
        ("home,away,home score,away score\na,b,-2,1.125", None, (-2, 1.125)),
        ("p1;p2;score1;score2\na;b;2,5;1.234,5", None, (2.5, 1234.5)),
        ("p1;p2;score1;score2\na;b;1,250;1.250", 'csv(decimal=",")', (1.25, 1250)),
        ("winner,loser\na,b", None, WIN),
        ("p1,p2,p3,score1,score2,score3\na,b,c,1,3,2", None, (1, 3, 2)),
        ("Us,Them,F,A\na,b,1,2", "csv(player1=us, player2=them, score1=F, score2=A)", (1, 2)),
        ("p1,p2,score1,score2,pens\na,b,1,1,0-1", "csv(result=pens)", LOSS),
    ],
)
def test_scores_are_the_returns(read, text, format, returns):
    assert read("r.csv", text, format=format)[0].returns == returns


@pytest.mark.parametrize(
    ("dates", "format", "days"),
    [
        (["1970-01-02", "1970/1/13 12:00"], None, [1, 12.5]),
        (["02/01/1970", "13/01/1970"], None, [1, 12]),
        (["1/2/70", "1/13/70 6:00 PM"], None, [1, 12.75]),
        (["02.01.1970"], None, [1]),
        (["2-Jan-70", '"January 13, 1970"'], None, [1, 12]),
        (["02/01/1970"], "csv(dates=mdy)", [31]),
        (["1970-01-02T06:00+06:00"], None, [1]),
    ],
)
def test_dates_are_read_in_the_order_that_the_column_shows(read, dates, format, days):
    text = "date,p1,p2,result\n" + "".join(f"{date},a,b,1\n" for date in dates)
    assert [record.played_at / DAY for record in read("r.csv", text, format=format)] == days


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (";a;b;;;", "the result is missing"),
        (";a;b;;;1-Jan", '"1-Jan" is not a result'),
        (";a;b;3;;", "a score is missing"),
        (";a;b;nan;1;", '"nan" is not a number'),
        (";a;b;1.250;1;", "a thousand or a fraction"),
        (";a;b;3;1;0-1", "disagree"),
        (";a;b;3;1;1;x", "more cells than the header"),
        ("01/02/2024;a;b;3;1;", "the day or the month first"),
        ("2024-02-30;a;b;3;1;", "is not a date"),
    ],
)
def test_a_bad_row_has_its_line_and_spoils_no_other(read, row, problem):
    bad, unfinished, good = read(
        "r.csv", f"Title\ndate;p1;p2;score1;score2;result\n\n{row}\n;a;b;;;*\n;a;b;1;0;\n"
    )
    assert isinstance(bad, BadRecord)
    assert bad.line == 4
    assert problem in bad.problem
    assert (unfinished, good.line) == (Skipped(), 6)


@pytest.mark.parametrize(
    ("text", "format", "message"),
    [
        ("us,them,result\na,b,1", None, r"found no header.*csv\(player1="),
        ("p1,p2,notes\na,b,1", None, r'r\.csv:1: it needs a score .* or a "result"'),
        ("p1,p2,white,black,result\n", None, "the players may be p1/p2 or white/black"),
        ("p1,p2,result\n", "csv(result=reslut)", 'no column "reslut". Did you mean "result"'),
        ("p1,p2,result\n", "csv(player1=p1)", "name both"),
    ],
)
def test_an_ambiguous_header_names_the_cause(read, text, format, message):
    with pytest.raises(InputError, match=message):
        read("r.csv", text, format=format)


def test_a_winner_whose_name_is_also_a_result_is_the_one_who_won(read):
    text = "p1,p2,winner\nKim,Won,Won\nL,Kim,L\nKim,T,T\nKim,Won,tie\n"
    assert [record.returns for record in read("r.csv", text)] == [LOSS, WIN, LOSS, DRAW]


def test_a_day_number_is_a_date_and_a_bad_tie_is_a_draw(read):
    (record,) = read("r.csv", "date,model_a,model_b,winner\n25571.5,a,b,tie (bothbad)\n")
    assert (record.played_at, record.returns) == (2.5 * 86_400, (0, 0))


@pytest.mark.parametrize(("note", "warns"), [('"x\nc,d,1,\ne,f,1,y"', 1), ('"two\nlines"', 0)])
def test_a_quoted_cell_that_swallows_rows_draws_one_warning(read, caplog, note, warns):
    assert len(read("r.csv", f"p1,p2,result,note\na,b,1,{note}\n")) == 1
    assert caplog.text.count("r.csv:2: a quoted cell runs on") == warns
