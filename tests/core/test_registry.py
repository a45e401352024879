from types import ModuleType

import pytest

import arena
from arena.core.registry import Registry
from tests.games import Race


def plugin(**hooks):
    module = ModuleType("plugin")
    vars(module).update({name: arena.hookimpl(hook) for name, hook in hooks.items()})
    return lambda: module


def test_two_plugins_with_one_name_are_an_error_that_names_both():
    rivals = [(name, plugin(arena_games=lambda: {"race": Race})) for name in ("first", "second")]
    with pytest.raises(arena.InputError, match=r'first and second both offer the game "race"'):
        Registry(rivals).offers("game")


@pytest.mark.parametrize("broken", [lambda: 1 / 0, plugin(arena_games=lambda: 1 / 0)])
def test_a_plugin_that_fails_is_named_and_the_rest_work(broken, caplog):
    working = plugin(arena_games=lambda: {"race": "tests.games:Race"})
    registry = Registry([("shaky", broken), ("sound", working)])
    assert registry.find("game", "race").load() is Race
    assert "the plugin shaky failed: ZeroDivisionError" in caplog.text


def test_an_observer_that_fails_keeps_no_match_from_another(caplog):
    seen = []
    observers = [
        ("shaky", plugin(arena_match_finished=lambda match: 1 / 0)),
        ("sound", plugin(arena_match_finished=lambda match: seen.append(match))),
    ]
    Registry(observers).announce(["one", "two"])
    assert seen == ["one", "two"]
    assert "shaky" in caplog.text


def test_an_observer_that_always_fails_is_named_once(caplog):
    registry = Registry([("shaky", plugin(arena_match_finished=lambda match: 1 / 0))])
    registry.announce(["one", "two"])
    registry.announce(["three"])
    assert caplog.text.count("the plugin shaky failed") == 1


def test_an_offer_whose_module_fails_is_bad_input_that_names_its_plugin(tmp_path, monkeypatch):
    (tmp_path / "half_written.py").write_text("class (")
    monkeypatch.syspath_prepend(tmp_path)
    registry = Registry([("shaky", plugin(arena_games=lambda: {"race": "half_written:Race"}))])
    with pytest.raises(arena.InputError, match=r'shaky cannot load its game "race": SyntaxError'):
        registry.find("game", "race").load()
