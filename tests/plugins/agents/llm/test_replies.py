from math import inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena import CHANCE, load_game
from arena.core.notation import replay
from arena.core.seat import make_turn
from arena.plugins import arena_games
from arena.plugins.agents.llm.prompts import DEFAULT, Prompter
from arena.plugins.agents.llm.replies import Illegal, read_move


def turn_after(spec, moves=""):
    game = load_game(spec)
    line = replay(game, moves := moves.split())
    while (state := line.states[-1]).actors == (CHANCE,):
        moves.append(game.format_action(state.chance_outcomes()[0][0], state, CHANCE))
        line = replay(game, moves)
    player = line.states[-1].actors[0]
    return make_turn(game, player, line.request(game, player, inf), np.random.default_rng)


def read(reply, spec="connect_four", moves="1 1 1 1 1 1"):
    turn = turn_after(spec, moves)
    return turn.game.format_action(read_move(reply, turn, turn.state), turn.state, turn.player)


@pytest.mark.parametrize(
    "reply",
    [
        "4",
        " 4.\n",
        "[4]",
        "Move: 4",
        "**Move:** `4`",
        "Column 3 loses, and 5 draws.\n\nFinal answer: column 4, not 2",
        "Move: 3\nNo, wait.\nMove:\n4",
        '```json\n{"reason": "3 loses", "move": "4"}\n```',
        "Between 3 and 5, so $\\boxed{4}$",
        "<think>Move: 2? Or 3?</think>4",
        "<move>4</move>",
        "As player 1 has 3 and 5, I'll play column 4 to stop 6. That is all.",
        "1. Column 2 is weak.\n2. Column 6 is too.\nSo column 4 it is!",
        "Move: 4\n\nThis blocks the opponent's next move: 5 would win.",
        "Move: 4\nReason for this move: it controls the centre",
        '{"move": 4, "reasoning": "Their best move: 3"}',
        '{"move": "4", "reasoning": "3 loses"}',
        "I play 4. If I play 3, they win.",
        "Move: **4**—center, unlike 2",
        "Move: 4. Column 5 loses.",
        "3 loses, and so my move: 4",
        pytest.param("Move: 4\n" + "Let me explain. " * 1000 + "So 2 fails.", id="long"),
    ],
)
def test_a_move_is_found_however_it_is_dressed(reply):
    assert read(reply) == "4"


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "was empty"),
        ("<think>Move: 4</think>", "was empty"),
        ("I cannot help with that.", "names no move"),
        ("Either 3 or 4.", "names several"),
        ("4 is good.\nMove: 1", '"1" is not legal'),
        ("4 is good.\nMove: 9", '"9" is not a move'),
        ("Move: 44", '"44" is not a move'),
        ("Move: 4.5", "is not a move"),
        ("Move: 4 or 5", "names several"),
        ("Move: not 3, but 4", "is not a move"),
        ("I'll drop my piece in row 2 of column 4.", "names several"),
    ],
)
def test_no_move_is_guessed(reply, reason):
    with pytest.raises(Illegal, match=reason):
        read(reply)


@pytest.mark.parametrize(
    ("spec", "moves", "reply", "move"),
    [
        ("chess", "e4 e5", "A knight. Move: 2. Nf3!", "g1f3"),
        ("chess", "", "Move: E2E4", "e2e4"),
        ("chess", "", "Move: **1.e4**", "e2e4"),
        ("chess", "e4", "Move: 1...e5", "e7e5"),
        ('openspiel(game="tic_tac_toe")', "", "Move: x(1,1)", "x(1_1)"),
        ("go(size=9)", "", "I choose e5.", "E5"),
        ("kuhn_poker", "K J", "I have a K, so I'll bet.\nMove: BET", "bet"),
        ("kalah", "3", "Move: swap", "swap"),
    ],
)
def test_each_games_own_spellings_are_read(spec, moves, reply, move):
    assert read(reply, spec, moves) == move


@pytest.mark.parametrize(
    ("spec", "moves", "reply"),
    [
        ("chess", "", "Move: Knight to f3"),
        ("chess", "", "Move: g1 to f3"),
        ("chess", "", "I'll play the knight to f3."),
        ("chess", "", "Move: Qh5 attacking e4"),
        ("leduc_poker", "Ks Jh", "Move: I won't call, I raise"),
    ],
)
def test_a_word_in_passing_is_not_taken_for_the_move(spec, moves, reply):
    with pytest.raises(Illegal):
        read(reply, spec, moves)


@pytest.mark.parametrize(
    "answer",
    [
        "so Move: [bet]",
        "\n- Move: [bet]",
        "\nBest Move: [bet]",
        "\n**My Final Move:** [bet]",
        "\n**Move: [bet]**",
        "\n`Move:` [bet]",
        "Therefore, my move: [bet]",
        "\nFinal Answer: [bet]",
    ],
)
def test_in_a_game_of_text_the_reasoning_before_a_label_is_no_part_of_the_move(answer):
    turn = turn_after('textarena(env="KuhnPoker-v0")')
    assert read_move(f"I secretly hold the K, {answer}", turn, None) == "[bet]"


@given(st.text(alphabet="Move: 1489\n.[]*{}<>/think", max_size=40) | st.text(max_size=40))
def test_any_reply_is_a_legal_move_or_is_refused(reply):
    try:
        assert read(reply) in "234567"
    except Illegal as illegal:
        assert str(illegal)


def test_a_prompt_has_the_rules_the_view_the_history_and_the_moves_and_no_hidden_card():
    def prompt(deal):
        turn = turn_after("leduc_poker", f"{deal} raise")
        return Prompter(DEFAULT, turn.game, turn.player).prompt(turn)[0]

    assert prompt("Ks Jh") == prompt("Qs Jh") != prompt("Ks Qh")
    for part in ("Leduc poker", "player 1.", "chance: Jh; player 0: raise", "fold, call, raise"):
        assert part in prompt("Ks Jh")


BRIDGED = {
    'openspiel(game="othello")': "Othello",
    'pettingzoo(env="tictactoe_v3")': "3 x 3",
    'textarena(env="Nim-v0")': "Nim",
    "kalah(holes=5, seeds=3, pie=false)": "5 holes, with 3 seeds",
    "go(size=9, komi=6.5)": "adds 6.5",
}


@pytest.mark.parametrize(("spec", "words"), BRIDGED.items())
def test_the_rules_in_words_follow_the_library_and_the_options(spec, words):
    assert words in load_game(spec).describe()


@pytest.mark.parametrize(
    "name", sorted(arena_games().keys() - {"openspiel", "pettingzoo", "textarena"})
)
def test_every_built_in_game_says_how_a_move_is_written(name):
    assert "A move is" in load_game(name).describe()
