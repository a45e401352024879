"""Checking a spec's options against the signature of what it names."""

import inspect
import logging
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from enum import EnumType
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

from arena.core.errors import InputError, located, suggest
from arena.core.specs import Spec


class Conversion(NamedTuple):
    """What `convert` made of an option, for a process that may lack Pydantic."""

    key: str
    annotation: Any
    value: Any = None
    problem: str | None = None


def bind_options(
    name: str,
    factory: Callable[..., Any],
    given: Mapping[str, Any],
    conversions: Sequence[Conversion] = (),
) -> dict[str, Any]:
    """All of `factory`'s keyword arguments: those given, checked and converted, and the defaults.

    Annotations decide the types, so `Annotated[int, Field(ge=1)]` and `Literal` work.
    """
    parameters = inspect.signature(factory).parameters.values()
    named = {p.name: p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    extra = {key: plain(given[key]) for key in sorted(given) if key not in named}
    if extra and not takes_any:
        key = next(iter(extra))
        raise InputError(f'{name} has no option "{key}". {suggest(key, named)}')
    options = {}
    for key, parameter in named.items():
        if key in given:
            with located(f"{name}: {key}"):
                options[key] = _bind(key, _annotation(factory, parameter), given[key], conversions)
        elif parameter.default is parameter.empty:
            raise InputError(f'{name} needs the option "{key}": write {name}({key}=...)')
        else:
            options[key] = parameter.default
    return options | extra


def plain(value: Any) -> Any:
    """An option's value as its receiver gets it: bare words, paths and nested specs are text."""
    if isinstance(value, Spec):
        return value.target if value == Spec(value.target) else str(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value


def _annotation(factory: Callable[..., Any], parameter: inspect.Parameter) -> Any:
    if parameter.annotation is parameter.empty:
        return Any
    if not isinstance(parameter.annotation, str):
        return parameter.annotation
    try:
        return inspect.signature(factory, eval_str=True).parameters[parameter.name].annotation
    except NameError:  # The annotations use names imported for type checkers alone.
        return Any


def _bind(key: str, annotation: Any, value: Any, conversions: Sequence[Conversion]) -> Any:
    for known in conversions:
        if (known.key, known.annotation) == (key, annotation):
            if known.problem:
                raise InputError(known.problem)
            return deepcopy(known.value)
    try:
        return convert(annotation, value)
    except ImportError:  # An entrant's own Python, and a type that the entrant defines.
        if not isinstance(annotation, EnumType):
            logging.getLogger("arena").warning(
                "%s is passed as written: install Pydantic to convert it to %s", key, annotation
            )
            return value
    try:
        return annotation(value)
    except ValueError as error:
        raise InputError(str(error)) from error


def _is_number(annotation: Any) -> bool:
    """Whether it allows only numbers, or None. Pydantic would read `true` as 1."""
    if get_origin(annotation) is Annotated:
        return _is_number(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return all(one is NoneType or _is_number(one) for one in get_args(annotation))
    return annotation in (int, float)


def convert(annotation: Any, value: Any) -> Any:
    """An option's value as the type that it is annotated with."""
    value = plain(value)
    if annotation is Any or type(value) is annotation:
        return value
    if isinstance(value, bool) and _is_number(annotation):
        raise InputError(f"should be a number, not {str(value).lower()}")
    if type(value) is str and annotation in (Path, Path | None):
        return Path(value)
    # Imported late: it takes longer than all the rest of a quick command.
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(annotation).validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]["msg"].removeprefix("Input ").removeprefix("Value error, ")
        raise InputError(f"{problem}, not {value!r}") from error
