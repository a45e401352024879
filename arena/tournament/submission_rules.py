"""The keys of a tournament file that say what a submission may be."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from arena.core.errors import InputError, located
from arena.core.registry import installed
from arena.core.specs import Spec, parse_spec
from arena.hosting.packaging.rules import Language, Rules
from arena.hosting.process.environment import withhold
from arena.tournament.config import AgentKeys, Config, LanguageKeys, MarkKeys, TournamentKeys
from arena.tournament.naming import file_name, with_options


def read_rules(config: Config, agent: int | None = None, needs_tools: bool = True) -> Rules:
    """The rules for the tournament's submissions, or for one of its `[[agents]]`.

    With `needs_tools`, every language's compiler and runtime must be installed.
    """
    keys = config.keys
    for name in keys.forbid_imports:
        if not all(part.isidentifier() for part in name.split(".")):
            raise InputError(
                f'{config.where("forbid_imports")}: "{name}" is not the name of a module. '
                'Write one such as "arena.search", which covers all that is inside it.'
            )
    tables: dict[str, TournamentKeys | LanguageKeys | AgentKeys] = {"": keys}
    tables |= {f"languages[{index}].": one for index, one in enumerate(keys.languages)}
    forbidden = tuple(keys.forbid_imports)
    if agent is not None:
        own = keys.agents[agent]
        if own.build or own.run or own.protocol:
            tables = {f"agents[{agent}].": own}
            _check_names_sources(config, agent)
        if is_baseline(own, keys.marks):
            forbidden = ()
    languages = tuple(
        _language(table, config.where(prefix), needs_tools)
        for prefix, table in tables.items()
        if table.build or table.run or table.protocol
    )
    sandboxed, is_chosen = keys.isolation == "sandbox", "" not in tables
    return Rules(languages, forbidden, sandboxed, keys.build_seconds, is_chosen)


def is_baseline(agent: AgentKeys, marks: Iterable[MarkKeys]) -> bool:
    """Whether it is listed as a baseline, or a mark is against it. No file is read to tell."""
    names = {agent.name} if agent.name else {agent.use}
    with suppress(InputError):  # It is reported when that agent is prepared.
        if not agent.name:
            spec = parse_spec(agent.use)
            file = file_name(Path(spec.target))
            names |= {str(spec), file, with_options(file, spec.options)}
    return agent.baseline or any(mark.against in names for mark in marks)


def withhold_keys(config: Config) -> None:
    """Keep language models' keys from submissions and their builds, which may come first."""
    for agent in config.keys.agents:
        with suppress(InputError):  # It is reported when that agent is prepared.
            if (spec := parse_spec(agent.use)).target == "llm":
                factory, options = installed().resolve("agent", spec)
                withhold(factory(**options | {"prompt": None}).endpoint.key_env or "")


def _check_names_sources(config: Config, agent: int) -> None:
    with located(config.where(f"agents[{agent}].use")):
        spec = parse_spec(config.keys.agents[agent].use)
        if not spec.is_path and spec.target in installed().offers("agent"):
            raise InputError("with `build` and `run`, this names the folder or file of sources")


def _language(
    keys: TournamentKeys | LanguageKeys | AgentKeys, where: str, needs_tools: bool
) -> Language:
    try:
        if not keys.run:
            raise InputError('run: this key is missing. Say how to start it, as in ["./bot"].')
        language = Language(tuple(keys.run), tuple(keys.build or ()), keys.protocol or "json")
        language.check(needs_tools)
    except InputError as error:
        raise InputError(f"{where}{error}") from error
    with located(f"{where}protocol"):
        options = {"command": keys.run, "protocol": language.protocol}
        installed().resolve("agent", Spec("engine", options=options))
    return language
