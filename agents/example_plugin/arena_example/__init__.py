"""The hooks. A class named as "module:attribute" is imported only when somebody uses it."""

import arena


@arena.hookimpl
def arena_agents() -> dict[str, str]:
    return {"cautious": "arena_example.cautious:CautiousAgent"}


@arena.hookimpl
def arena_games() -> dict[str, str]:
    return {"chomp": "arena_example.chomp:Chomp"}
