"""`arena play`: one unrated match in the terminal."""

from typing import Annotated

import typer

from arena.cli import flags
from arena.cli.output import printable
from arena.core.errors import InputError

commands = typer.Typer()

VERDICTS = {"win": "wins", "draw": "draws", "loss": "loses"}


@commands.command()
def play(
    game: flags.GameSpec,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPEC", help="Another player, or one for every seat. Default: mcts or random."
        ),
    ] = None,
    seat: Annotated[int, typer.Option(min=0, help="Your seat, when one is left for you.")] = 0,
    seed: flags.Seed = None,
) -> None:
    """Play against agents, or watch them play. Nothing is stored."""
    import secrets

    from arena.core.match import Match, Pool, outcome
    from arena.core.notation import draw, replay
    from arena.core.referee import NO_LIMITS, play_match
    from arena.core.registry import load_game
    from arena.core.rng import derive_seed
    from arena.core.seat import InlineSeat
    from arena.core.snapshots import snapshot_folder
    from arena.hosting.host import Host
    from arena.hosting.packaging.prepare import prepare_one
    from arena.plugins.agents.human import Human
    from arena.tournament.jobs import check_loads

    rules = load_game(game)
    default = "mcts" if rules.offers("legal_actions") else "random"
    specs = _seating(agent or [default] * (rules.players - 1), seat, rules.players)
    pool = Pool.of(rules, NO_LIMITS)
    seed = secrets.randbits(128) if seed is None else seed
    with snapshot_folder() as snapshots, Host(rules, NO_LIMITS, "process", len(specs)) as host:
        programs = {spec: prepare_one(spec, snapshots) for spec in specs if spec != "human"}
        for spec, program in programs.items():
            if fault := check_loads(host, program, rules):
                raise InputError(f"{spec} cannot play: {fault.reason}")
        seats = [
            host.seat(programs[spec], None) if spec in programs else InlineSeat(Human)
            for spec in specs
        ]
        seeds = [derive_seed(seed, f"agent/{player}") for player in range(len(seats))]
        result = play_match(rules, seats, seeds, derive_seed(seed, "deal"))

    lines = ["", draw(rules, replay(rules, result.moves or ()).states[-1]), ""]
    for forfeit in result.forfeits:
        lines += [f"{specs[forfeit.seat]} {forfeit.reason}", *forfeit.detail.splitlines()]
    match = Match("", pool, (), result)
    for player, spec in enumerate(specs):
        who = f"player {player}" + (f" ({pool.roles[player]})" if pool.roles else "")
        verdict = VERDICTS[outcome(match, player)]
        lines.append(f"{who}, {spec}, {verdict}: return {result.returns[player]:g}")
    for team in pool.teams:
        if len(team) > 1:
            members = ", ".join(map(str, team))
            lines.append(f"The team of players {members} {VERDICTS[outcome(match, team[0])]}.")
    print(printable("\n".join(lines)))


def _seating(agents: list[str], seat: int, players: int) -> list[str]:
    if len(agents) == players:
        return agents
    if len(agents) != players - 1:
        raise InputError(
            f"this game seats {players}: give {players - 1} --agent to play against, "
            f"or {players} to fill every seat"
        )
    if seat >= players:
        raise InputError(f"--seat: this game's seats are 0 to {players - 1}, not {seat}")
    return [*agents[:seat], "human", *agents[seat:]]
