"""Recorded random matches, which tie each built-in game's rules to its version.

Run as a module, it records the versions that have no file yet. It never replaces one.
"""

import re
import zlib
from pathlib import Path
from random import Random

import arena
from arena.plugins import arena_games

FOLDER = Path(__file__).parent / "playthroughs"
STEPS = 60
LISTED_CHOICES = 10
REQUIRED_OPTIONS = {
    "openspiel": '(game="liars_dice")',
    "pettingzoo": '(env="tictactoe_v3")',
    "textarena": '(env="TicTacToe-v0")',
}
RECORDED = [name for name in arena_games() if name != "textarena"]
"""Its moves are free text, and its rules are its library's."""


def spec_of(name):
    return name + REQUIRED_OPTIONS.get(name, "")


def path_of(name):
    version = re.sub(r"[^\w.]+", "-", str(arena.load_game(spec_of(name)).version))
    return FOLDER / f"{name}-{version}.txt"


def play(name):
    """One line for each actor at each step, and one for each result."""
    game, rng = arena.load_game(spec_of(name)), Random(0)
    lines = [game.spec]
    while len(lines) < STEPS:
        state = game.start()
        while state.actors:
            actions = []
            for actor in state.actors:
                choices = choices_of(game, state, actor)
                # Only `random` is promised to draw the same numbers in every Python.
                actions.append(sorted(choices)[int(rng.random() * len(choices))])
                who = "chance" if actor == arena.CHANCE else f"player {actor}"
                lines.append(f"{who}: {choices[actions[-1]]} from {summary(choices)}")
            if not game.perfect_information:
                steps = [state.observe_step(player, *actions) for player in range(game.players)]
                lines[-1] += f", seen as {[step and step.actions for step in steps]}"
            state = state.apply(*actions)
        lines.append("returns: " + " ".join(f"{value + 0.0:g}" for value in state.returns))
    return lines


def choices_of(game, state, actor):
    if actor == arena.CHANCE:
        outcomes = state.chance_outcomes()
        return {a: f"{game.format_action(a, state, actor)}({odds:.3g})" for a, odds in outcomes}
    return {a: game.format_action(a, state, actor) for a in state.legal_actions(actor)}


def summary(choices):
    names = " ".join(choices[action] for action in sorted(choices))
    if len(choices) <= LISTED_CHOICES:
        return names
    return f"{len(choices)} with the checksum {zlib.crc32(names.encode()):08x}"


if __name__ == "__main__":
    for game_name in RECORDED:
        if not (path := path_of(game_name)).exists():
            path.write_text("\n".join(play(game_name)) + "\n", encoding="utf-8")
            print(path)
