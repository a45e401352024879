import pytest

from arena import InputError
from arena.core.specs import parse_spec
from arena.evaluation.tuning.ranges import find_ranges, with_starts, with_values


def ranges(options):
    return find_ranges(parse_spec(f"bot.py({options})"))


def test_ranges_are_found_in_tables_and_lists_and_paths_and_text_are_left_alone():
    spec = parse_spec(
        'bot.py(c=0.5..3, w=[7, -1e-2 .. 1e-2], options={"Skill Level"=0..20}, a=../1, b="1..2")'
    )
    found = find_ranges(spec)
    assert [(one.name, one.low, one.high, one.start, one.whole) for one in found] == [
        ("c", 0.5, 3, 1.75, False),
        ("w[1]", -0.01, 0.01, 0, False),
        ("Skill Level", 0, 20, 10, True),
    ]
    filled = parse_spec('bot.py(c=1.0, w=[7, 0.5], options={"Skill Level"=3}, a=../1, b="1..2")')
    assert with_values(spec.options, found, [1.0, 0.5, 3]) == filled.options
    assert find_ranges(spec) == found


def test_a_range_starts_where_it_is_told_then_at_a_default_inside_it_then_in_its_middle():
    defaults = {"a": 2, "b": 3, "c": 99, "d": 1.4}
    started = with_starts(ranges("a=0..8, b=0..8, c=0..8, d=0..8"), defaults, {"a": 7})
    assert [(one.start, one.whole) for one in started] == [
        (7, True),
        (3, True),
        (4, True),
        (1.4, False),
    ]


@pytest.mark.parametrize(
    ("options", "start", "message"),
    [
        ("c=1", {}, "nothing to tune"),
        ("c=3..1", {}, "c: the range 3..1 should go from a lower number"),
        ("c=1..1", {}, "lower number"),
        ("c=1...3", {}, "cannot read the range"),
        ("c=1..", {}, "cannot read the range"),
        ("c=1..2..3", {}, "cannot read the range"),
        ("c=0..inf", {}, "cannot read the range"),
        ("c=-1e308..1e308", {}, "reaches past"),
        ("inner=mcts(c=1..2)", {}, "inside another spec"),
        ("depth=1..3", {"dept": 2}, 'Did you mean "depth"'),
        ("depth=1..3", {"depth": 4}, "whole number from 1 to 3"),
        ("depth=1..3", {"depth": 1.5}, "whole number from 1 to 3"),
    ],
)
def test_bad_ranges_and_starts_are_named(options, start, message):
    with pytest.raises(InputError, match=message):
        with_starts(ranges(options), {}, start)
