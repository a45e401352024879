from tests import unlisted_games

SIGNALS = f'"{unlisted_games.__file__}"'
FIRST = "def act(turn):\n    return turn.legal_actions[0]\n"


def test_a_person_can_mistype_and_then_win(cli, tmp_path):
    (tmp_path / "first.py").write_text(FIRST)
    typed = "A3\nnonsense\na1\nb3\nc3\n"
    shown = cli("play", "--game", "tic_tac_toe", "--agent", "first.py", input=typed).stdout
    assert shown.count("is not a legal move") == 2
    assert "player 1: a1" in shown
    assert " 3 X X X" in shown
    assert "player 0, human, wins" in shown


def test_the_end_of_input_resigns(cli):
    shown = cli("play", "--game", "kuhn_poker", "--agent", "random", "--seat", 1, input="").stdout
    assert "player 1, human, loses" in shown


def test_a_wrong_number_of_agents_is_refused(cli):
    done = cli("play", "--game", "goofspiel(players=4)", "--agent", "random", status=2)
    assert "seats 4" in done.stderr


def test_people_type_text_and_arrays_until_they_are_legal_and_a_team_wins_together(cli):
    typed = ["taboo", "x" * 21, "Resign", "left", "[0, 2]", "[0.5, -1]", "0"]
    shown = cli("play", "--game", SIGNALS, *["--agent", "human"] * 3, input="\n".join(typed)).stdout
    assert shown.count("is not a legal move") == 4
    assert "Your role: speaker\nOn your team: player 1" in shown
    assert "player 0: 'Resign'" in shown
    assert shown.splitlines()[-6:] == [
        "('Resign', (0.5, -1.0), 0)",
        "",
        "player 0 (speaker), human, wins: return 0.5",
        "player 1 (pointer), human, wins: return 1",
        "player 2 (judge), human, loses: return -1",
        "The team of players 0, 1 wins.",
    ]


def test_random_fills_the_table_of_a_game_of_text_and_a_resignation_costs_the_partner_too(cli):
    shown = cli("play", "--game", SIGNALS, input="/resign\n").stdout
    assert "player 1 (pointer), random, loses" in shown
    assert "player 2 (judge), random, wins" in shown
