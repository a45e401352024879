import re
from pathlib import Path

import pytest

import arena
from arena.core.limits import Limits
from arena.core.referee import play_match
from arena.core.seat import InlineSeat
from arena.core.specs import parse_spec
from arena.hosting.host import Host
from arena.hosting.packaging.prepare import prepare
from arena.hosting.process.agent_process import AgentProcess


class Caller(arena.Agent):
    def act(self, turn):
        return 1


@pytest.mark.parametrize(
    ("spec", "board"),
    [("kuhn_poker", []), ("leduc_poker", [4]), ('openspiel(game="leduc_poker")', [4])],
)
def test_no_byte_sent_to_an_agents_process_depends_on_the_rivals_card(
    spec, board, tmp_path, monkeypatch
):
    game = arena.load_game(spec)
    (tmp_path / "caller.py").write_text("def act(turn):\n    return 1\n")
    program = prepare(parse_spec("caller.py"), tmp_path, Path(tmp_path, "snapshots"))
    sent, write = [], AgentProcess._write
    monkeypatch.setattr(
        AgentProcess, "_write", lambda me, data: sent.append(data) or write(me, data)
    )

    def overhear(own, rival):
        sent.clear()
        opening = [(own,), (rival,), *([(1,), (1,), (*board,)] if board else [])]
        with Host(game, Limits(), "process", 1) as host:
            seats = [host.seat(program, None), InlineSeat(Caller)]
            play = play_match(game, seats, [1, 2], opening=opening)
        assert play.termination == "normal"
        # The agent's working folder has a random name, which the deal does not affect.
        return re.sub(rb"work-\w{8}", b"work", b"".join(sent)), play.returns

    (first, first_returns), (second, second_returns) = overhear(1, 0), overhear(1, 2)
    assert first_returns != second_returns
    assert first == second
    assert overhear(0, 2)[0] != second  # Its own card does show, so the tap hears the pipe.
