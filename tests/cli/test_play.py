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
