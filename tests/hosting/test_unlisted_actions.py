import pytest

from arena.core.notation import replay
from tests.core.test_actions import Talk

both = pytest.mark.parametrize("isolation", ["inline", "process"])


def play(desk, isolation, words="' Hé, \"you\"\\n'", arrow="np.array([0.05, -1])"):
    program = desk.agent(f"import numpy as np\ndef act(t): return {arrow} if t.player else {words}")
    return desk.play(program, program, game=Talk(), isolation=isolation)


@both
def test_text_and_arrays_are_stored_and_replayed_exactly(desk, isolation):
    words, arrow = ' Hé, "you"\n', "[0.05000000074505806,-1.0]"
    moves = play(desk, isolation).moves
    assert moves == [words, arrow, (words, arrow)]
    assert replay(Talk(), moves).states[-1].said[2] == (words, (0.05000000074505806, -1.0))


@both
@pytest.mark.parametrize(
    ("answers", "seat", "reason"),
    [
        ({"words": "'x' * 21"}, 0, "21 characters, past the limit of 20"),
        ({"words": "3"}, 0, "an action is text"),
        ({"words": "'taboo'"}, 0, "that word is taboo"),
        ({"arrow": "np.zeros(3)"}, 1, "the shape (2,)"),
        ({"arrow": "[np.nan, 0]"}, 1, "nan is not a finite number"),
    ],
)
def test_a_wrong_action_forfeits_as_illegal(desk, isolation, answers, seat, reason):
    (forfeit,) = play(desk, isolation, **answers).forfeits
    assert (forfeit.seat, forfeit.termination) == (seat, "illegal") and reason in forfeit.reason


def test_the_host_checks_for_itself_what_a_process_sends(desk):
    forged = """__import__("os").write(4, b'["action", [NaN, 0], null, 0.0]\\n') and input()"""
    forged = forged.replace("input()", '__import__("time").sleep(60)')
    (forfeit,) = play(desk, "process", arrow=forged).forfeits
    assert (forfeit.seat, forfeit.termination) == (1, "illegal")
