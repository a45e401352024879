from math import inf

import pytest

from arena import InputError
from arena.tournament.config import load_config

CLEAN = 'game = "kalah"\n\n[[agents]]\nuse = "random"\nname = "Zoë"\n'


def load(tmp_path, text, encoding="utf-8", **overrides):
    path = tmp_path / "ladder.toml"
    path.write_bytes(text.encode(encoding))
    return load_config(path, overrides).keys


def test_a_bom_and_crlf_change_nothing(tmp_path):
    keys = load(tmp_path, CLEAN.replace("\n", "\r\n"), "utf-8-sig")
    assert keys == load(tmp_path, CLEAN)
    assert (keys.name, keys.agents[0].name, keys.isolation) == ("ladder", "Zoë", "process")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("game", "gane"), 'gane: no such key. Did you mean "game"?'),
        (CLEAN.replace("use", "uses"), 'agents[0].uses: no such key. Did you mean "use"?'),
        (
            CLEAN + "[limits]\nmove_second = 1",
            'limits.move_second: no such key. Did you mean "move_seconds"?',
        ),
        (CLEAN + "games = 4", "agents[0].games: this key belongs at the top"),
        ("move_seconds = 1\n" + CLEAN, "belongs under [limits]"),
        ("games = 0\n" + CLEAN, "games: should be greater than or equal to 1, not 0"),
        ("games = true\n" + CLEAN, "games: should be a valid integer"),
        (CLEAN + "[limits]\nmove_seconds = nan", "limits.move_seconds: should be greater than 0"),
        ('isolation = "none"\n' + CLEAN, "should be 'inline', 'process' or 'sandbox'"),
        ('game = "kalah"', "agents: this key is missing"),
        ("game = kalah", "not valid TOML: Invalid value (at line 1"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(tmp_path, text, message):
    with pytest.raises(InputError, match=r"ladder\.toml: ") as error:
        load(tmp_path, text)
    assert message in str(error.value)


def test_utf_16_reads_as_utf_8_does(tmp_path):
    assert load(tmp_path, CLEAN, "utf-16") == load(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("limits", "move_seconds"), [("", 10), ("move_seconds = inf", inf), ("game_seconds = 60", inf)]
)
def test_some_clock_runs_unless_it_is_turned_off(tmp_path, limits, move_seconds):
    assert (
        load(tmp_path, f"{CLEAN}[limits]\n{limits}").limits.resolve().move_seconds == move_seconds
    )


def test_a_flag_overrides_one_limit_and_keeps_the_others(tmp_path):
    keys = load(tmp_path, CLEAN + "[limits]\nmemory_mb = 99", limits={"move_seconds": 2})
    assert (keys.limits.memory_mb, keys.limits.move_seconds) == (99, 2)
