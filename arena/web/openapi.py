"""A description for each field in `openapi.json`, which FastAPI leaves out for dataclasses."""

import re
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter
from fastapi.routing import APIRoute
from pydantic import ConfigDict, TypeAdapter

COMMON = {
    "adjusted_high": "The upper end of the 95% interval of `adjusted_return`.",
    "adjusted_low": "The lower end of the 95% interval of `adjusted_return`.",
    "agent": "The agent's name.",
    "by_seat": "The results from each seat, numbered from 0.",
    "cells": "`cells[i][j]` is how row i did against column j; null if they never met.",
    "clock": "The pool's time limits; empty if it has none.",
    "columns": "The opponents, best first.",
    "detail": "What is wrong.",
    "draws": "How many matches were drawn.",
    "elo": "The Elo rating, fitted to all results at once; null in a game for one player.",
    "elo_high": "The upper end of the 95% interval of `elo`.",
    "elo_low": "The lower end of the 95% interval of `elo`.",
    "faults": "How many matches it forfeited.",
    "game": "The game's spec, with its options.",
    "games": "How many matches were played.",
    "id": "The id by which other routes ask for it.",
    "info": "The notes that the agent gave with its move, such as `value`.",
    "items": "The items on this page.",
    "limit": "The most items that a page holds.",
    "log": "The end of what the agent printed.",
    "losses": "How many matches were lost, forfeits included.",
    "matches": "How many matches it holds.",
    "mean_return": "The mean return a match.",
    "move": "The move, in the game's notation.",
    "mu": "The mean of the TrueSkill rating.",
    "offset": "How many items come before this page.",
    "outcome": "How the match ended for this seat. To share first place is to draw.",
    "overall": "The results from all seats together.",
    "planned": "The most matches that the run will play.",
    "played": "How many matches are done, those that earlier runs stored included.",
    "played_at": "When it ended, in seconds since 1970; null if unknown.",
    "players": "The players, by seat.",
    "reason": "Why it forfeited; null if it did not.",
    "return_high": "The upper end of the 95% interval of `mean_return`.",
    "return_low": "The lower end of the 95% interval of `mean_return`.",
    "role": "The role played; null in a game without roles.",
    "rows": "The agents whose results are given, best first.",
    "scoring": '"outcome" where who won counts, and "score" where by how much does.',
    "seat": "The seat, numbered from 0.",
    "seconds": "The time taken; null for chance, in the opening, or if unknown.",
    "seconds_per_move": "The mean time a move; null if unknown.",
    "sigma": "The standard deviation of the TrueSkill rating.",
    "standing": "The agent's row of the leaderboard.",
    "started_at": "When the run began, in seconds since 1970.",
    "status": 'A run that has stored nothing for 15 minutes is "quiet".',
    "steps": "The actions of each step: one, or several where players act at once.",
    "summary": "Who played, and how it ended.",
    "svg": "The position as an SVG document; null if the game draws none.",
    "team": "The number of its team; null in a game without teams.",
    "termination": '"normal", or the kind of forfeit or ruling that ended it.',
    "text": "The position as text.",
    "total": "How many items there are on all pages.",
    "tournament": "The tournament's name; null for a whole pool.",
    "traceback": "The traceback of its forfeit, if there was one.",
    "updated_at": "When the run last stored anything, in seconds since 1970.",
    "version": "A hash of the agent's code, options and weights.",
    "wins": "How many matches were won.",
}
"""For a field that has no docstring of its own."""


def describe_fields(generate: Callable[[], dict[str, Any]], router: APIRouter) -> dict[str, Any]:
    """The generated document, with each field's docstring, or else its entry in `COMMON`."""
    document = generate()
    documented: dict[str, Any] = {}
    config = ConfigDict(use_attribute_docstrings=True)
    for route in router.routes:
        if isinstance(route, APIRoute):
            # Dataclasses take their configuration from what holds them, hence the list.
            adapter = TypeAdapter(list[route.response_model], config=config)  # type: ignore[name-defined]
            documented |= adapter.json_schema(mode="serialization").get("$defs", {})
    for title, schema in document["components"]["schemas"].items():
        own = documented.get(title, {}).get("properties", {})
        if title == "Row":  # Pydantic does not read the docstrings of inherited fields.
            own = own | documented["Standing"]["properties"]
        for name, field in schema.get("properties", {}).items():
            if description := own.get(name, {}).get("description") or COMMON.get(name):
                field["description"] = re.sub(r"\bNone\b", "null", description)
    return document
