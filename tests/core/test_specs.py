from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena import InputError, load_game
from arena.core.registry import installed
from arena.core.specs import Spec, parse_spec


@pytest.mark.parametrize(
    ("text", "spec"),
    [
        (" random ", Spec("random")),
        ("mcts()", Spec("mcts")),
        ("bots/my bot é.py(depth=3)", Spec("bots/my bot é.py", None, {"depth": 3})),
        ("runs/ppo@0:300:10", Spec("runs/ppo", "0:300:10")),
        ('"a (1)/b@c.zip"(x=1_000,)', Spec("a (1)/b@c.zip", None, {"x": 1000})),
        (
            "mcts(model=runs/a3c@12, seconds=0.5, solver=False)",
            Spec("mcts", None, {"model": Spec("runs/a3c", "12"), "seconds": 0.5, "solver": False}),
        ),
        (
            """engine(command=["./bot", 'a\\b,)'], rival=mcts(c=1e-3))""",
            Spec(
                "engine",
                None,
                {"command": ["./bot", "a\\b,)"], "rival": Spec("mcts", None, {"c": 0.001})},
            ),
        ),
        (
            "a(day=2026-01-01, tag=1#2)",
            Spec("a", None, {"day": Spec("2026-01-01"), "tag": Spec("1#2")}),
        ),
    ],
)
def test_a_spec_reads_as_written(text, spec):
    assert parse_spec(text) == spec


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a(",
        "a(1)",
        "a(b)",
        "a(b=)",
        "a(b=1, b=2)",
        "a(b=1)c",
        'a(b="c)',
        "a@",
        "a@0:9:0",
        "a(b=" + "[" * 5000,
    ],
)
def test_a_malformed_spec_is_bad_input(text):
    with pytest.raises(InputError):
        parse_spec(text)


values = st.recursive(
    st.booleans() | st.integers(-(2**63), 2**63) | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=5,
)


@given(st.text(min_size=1), st.dictionaries(st.sampled_from(["a", "b_2", "é"]), values))
def test_a_printed_spec_reads_back_the_same(target, options):
    spec = Spec(target, None, options)
    assert parse_spec(str(spec)) == spec


@given(st.text("a1/.@:()[]=,\"' \\\n"))
def test_any_text_is_a_spec_or_bad_input(text):
    with suppress(InputError):
        assert isinstance(parse_spec(text), Spec)


def test_a_games_spec_has_its_defaults_filled_in_one_order():
    assert load_game("kalah(seeds=4,holes=6)").spec == "kalah(holes=6, seeds=4, pie=true)"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("kalha", 'no game named "kalha". Did you mean "kalah"?'),
        ("kalah(hole=6)", 'no option "hole". Did you mean "holes"?'),
        ("kalah(holes=six)", "holes: should be a valid integer"),
        ("kalah(holes=true)", "holes: should be a number"),
        ("kalah(holes=0)", "1 to 15 holes"),
        ("kalah@2", "only a model folder has versions"),
    ],
)
def test_a_wrong_name_or_option_says_how_to_fix_it(spec, message):
    with pytest.raises(InputError) as error:
        load_game(spec)
    assert message in str(error.value)


@pytest.mark.parametrize("number", ["9" * 400, "0x" + "f" * 5000], ids=["decimal", "hex"])
def test_a_number_too_large_for_a_float_is_refused(number):
    with pytest.raises(InputError, match=r"past the limit of 2\^1000"):
        parse_spec(f"mcts(seconds={number})")


@pytest.mark.parametrize("schedule", ["swiss(rounds=true)", "knockout(tiebreaks=true)"])
def test_true_is_not_read_as_a_bounded_number(schedule):
    with pytest.raises(InputError, match="should be a number, not true"):
        installed().resolve("schedule", parse_spec(schedule))
