import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from arena import InputError
from tests.games import Bluff, OddOneOut
from tests.hosting.conftest import Desk
from tests.unlisted_games import Signals

HERE = Path(__file__).parent
C_EXAMPLE = HERE.parents[2] / "agents" / "c_engine" / "engine.c"

JSON_BOT = """
import json, sys
for line in sys.stdin:
    print(line, end="", file=sys.stderr)
    message = json.loads(line)
    if message["type"] == "start":
        print('{"ready": true}', flush=True)
    elif message["type"] == "act":
        print(json.dumps({"move": message["legal"][-1].upper(), "info": {"depth": 1}}), flush=True)
"""


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def engine(script, *arguments, protocol="json"):
    command = [sys.executable, "-S", str(script), *arguments]
    return f'engine(command={json.dumps(command)}, protocol="{protocol}")'


def shell(script, protocol="json"):
    return f'engine(command={json.dumps(["sh", "-c", script])}, protocol="{protocol}")'


def heard(log):
    return [json.loads(line) for line in log.splitlines()]


def test_a_json_engine_hears_the_whole_match(desk):
    desk.write("bot.py", JSON_BOT)
    play = desk.play("first.py", engine("bot.py"), move_seconds=30)
    assert play.moves == ["a1", "c3", "b1", "b3", "c1"] and play.infos[1] == {"depth": 1}
    start, first, second, end = heard(play.logs[1])
    assert start == {
        "type": "start",
        "protocol": 1,
        "game": "tic_tac_toe",
        "players": 2,
        "player": 1,
    }
    assert first["legal"] == ["b1", "c1", "a2", "b2", "c2", "a3", "b3", "c3"]
    assert 0 < first["seconds_left"] <= 30 and first["seed"] != second["seed"]
    steps = first["steps"] + second["steps"] + end["steps"]
    assert steps == [{"actors": [i % 2], "moves": [move]} for i, move in enumerate(play.moves)]


def test_a_json_engine_sees_no_hidden_step_and_no_pending_action(desk):
    desk.write("bot.py", JSON_BOT)
    _, turn, _ = heard(desk.play("first.py", engine("bot.py"), game=Bluff()).logs[1])
    assert turn["steps"] == [{"actors": [-1], "moves": [None]}, {"actors": [0], "moves": ["0"]}]
    assert (turn["observation"], turn["seconds_left"]) == ([None, 0], None)
    _, turn, end = heard(
        desk.play("first.py", "first.py", engine("bot.py"), game=OddOneOut()).logs[2]
    )
    assert (turn["steps"], end["steps"]) == ([], [{"actors": [0, 1, 2], "moves": ["0", "0", "1"]}])


def answering(desk, move):
    desk.write("bot.py", JSON_BOT.replace('message["legal"][-1].upper()', move))
    return engine("bot.py")


def test_a_json_engine_is_told_its_kind_of_action_and_its_team_and_answers_in_kind(desk):
    bot = answering(desk, '["Go, \\u00e9!", [0.5, -1], 0][len(message["steps"])]')
    play = desk.play(bot, bot, bot, game=Signals())
    assert (play.moves, play.termination) == (["Go, \u00e9!", "[0.5,-1.0]", "0"], "normal")
    speaker, pointer, judge = map(heard, play.logs)
    assert speaker[0]["action_spec"] == {"type": "text", "max_length": 20}
    array = {"type": "array", "shape": [2], "low": -1, "high": 1, "dtype": "float32"}
    assert (pointer[0]["action_spec"], pointer[1]["legal"]) == (array, [])
    assert (judge[0]["teams"], judge[0]["roles"][2]) == ([[0, 1], [2]], "judge")
    assert [step["moves"] for step in judge[1]["steps"]] == [["Go, \u00e9!"], [[0.5, -1.0]]]


@pytest.mark.parametrize(
    ("seat", "move", "reason"),
    [
        (0, '"taboo"', "that word is taboo"),
        (0, '"\\U0001f600" * 20_000', "20,000 characters"),
        (1, '[0, float("nan")]', "nan is not a finite number"),
        (1, '"left"', "an array of numbers"),
    ],
)
def test_a_json_engines_text_or_array_is_judged_as_any_agents_is(desk, seat, move, reason):
    table = ["random"] * 3
    table[seat] = answering(desk, move)
    (forfeit,) = desk.play(*table, game=Signals()).forfeits
    assert (forfeit.seat, forfeit.termination) == (seat, "illegal") and reason in forfeit.reason


READY = """read line; echo '{"ready": true}'; read line; """


@pytest.mark.parametrize(
    ("script", "termination", "reason"),
    [
        (READY + "echo hello", "protocol", "'hello' in place of a JSON object"),
        (READY + """echo '{"move": "z9"}'""", "illegal", 'chose "z9"'),
        (READY + "yes | tr -d '\\n'", "protocol", "a line of more than"),
        (READY + "kill -SEGV $$", "crash", "signal 11"),
        (READY + "sleep 600 & exit 3", "crash", "status 3"),
        (READY + "exec sleep 600", "timeout", "to move"),
        ("""echo '{"error": "chess only"}'""", "crash", "refused tic_tac_toe: chess only"),
    ],
)
def test_an_engines_fault_is_explained(desk, script, termination, reason):
    isolation = "process" if "&" in script else "inline"  # Inline, nothing would end the child.
    limits = {"move_seconds": 0.3} if termination == "timeout" else {}
    (forfeit,) = desk.play(shell(script), "first.py", isolation=isolation, **limits).forfeits
    assert (forfeit.seat, forfeit.termination) == (0, termination) and reason in forfeit.reason


def test_a_command_never_goes_through_a_shell(desk):
    desk.write("bot.py", "import sys; print(sys.argv[1:], file=sys.stderr)")
    play = desk.play(engine("bot.py", "$HOME; echo *", "a b"), "first.py")
    assert play.logs[0] == "['$HOME; echo *', 'a b']\n"


def test_an_engines_files_are_part_of_its_version_wherever_they_lie(desk):
    def version(folder, program="#!/bin/sh", book="e4", form='["./{0}/bot", "{0}/book"]'):
        desk.write(f"{folder}/bot", program).chmod(0o755)
        desk.write(f"{folder}/book", book)
        return desk.prepare(f"engine(command={form.format(folder)})").version

    assert version("a") == version("b")
    assert len({version("a"), version("c", program="#!/bin/sh\n:"), version("d", book="d4")}) == 3
    whole = '["./bot"], folder=./{0}'
    assert version("e", form=whole) == version("f", form=whole) != version("g", book="", form=whole)


@pytest.mark.parametrize(
    "isolation", ["process", pytest.param("sandbox", marks=pytest.mark.system)]
)
def test_an_engine_with_a_folder_runs_in_a_copy_of_it(desk, isolation):
    desk.write("own/bot", f"#!/bin/sh\n{READY} cat move.json").chmod(0o755)
    desk.write("own/move.json", '{"move": "b2"}\n')
    program = desk.prepare('engine(command=["./bot"], folder=own)')
    desk.write("own/move.json", "edited")
    assert desk.play(program, "first.py", isolation=isolation).moves[0] == "b2"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("command=[]", "a list of words"),
        ('command="./bot --fast"', "valid list"),
        ('command=["./gone"]', r"no program .*gone\. Build it"),
        ('command=["first.py"]', r'Write "\./first\.py"'),
        ('command=["./first.py"]', r"chmod \+x"),
        ('command=["sh", "."]', "folder of its own"),
        ('command=["sh"], folder=gone', "no folder .*gone"),
        ('command=["sh"], protocol="xboard"', "'gomocup', 'uci' or 'gtp'"),
    ],
)
def test_a_bad_command_is_refused_before_play(desk, options, message):
    with pytest.raises(InputError, match=message):
        desk.prepare(f"engine({options})")


@pytest.mark.parametrize("protocol", ["mkagent", "gomocup"])
def test_a_protocol_refuses_a_game_that_it_cannot_play(desk, protocol):
    (forfeit,) = desk.play(shell(":", protocol), "first.py", isolation="inline").forfeits
    assert f"the {protocol} protocol plays only" in forfeit.reason


@pytest.mark.parametrize(
    "isolation", ["process", pytest.param("sandbox", marks=pytest.mark.system)]
)
def test_mkagent_engines_play_from_both_sides_through_a_swap(desk, isolation):
    program = desk.prepare(engine(HERE / "mkagent_bot.py", "--swap", protocol="mkagent"))
    play = desk.play(program, program, game="kalah", isolation=isolation)
    assert play.termination == "normal" and play.moves[:3] == ["1", "swap", "7"]
    assert not program.takes_openings
    opener, swapper = (log.splitlines() for log in play.logs)
    opened = "7,7,7,7,7,7,7,0,0,8,8,8,8,8,8,1"
    answered = "7,7,7,7,7,7,0,1,1,9,9,9,9,9,8,1"
    assert opener[:4] == [
        "START;South",
        f"CHANGE;1;{opened};OPP",
        f"CHANGE;SWAP;{opened};YOU",
        f"CHANGE;7;{answered};OPP",
    ]
    assert swapper[:3] == ["START;North", f"CHANGE;1;{opened};YOU", f"CHANGE;7;{answered};YOU"]
    assert opener[-2:] == swapper[-2:] and opener[-1] == "END" and opener[-2].endswith(";END")
    pits = [int(seeds) for seeds in opener[-2].split(";")[2].split(",")]
    north, south = pits[7], pits[15]
    assert north + south == 98 and play.returns[0] == (north > south) - (north < south)


@pytest.mark.parametrize("answer", ["MOVE;8", "MOVE;0"])
def test_no_hole_is_taken_for_a_swap(desk, answer):
    bot = shell(f"read start; read change; echo '{answer}'", "mkagent")
    play = desk.play("first.py", bot, game="kalah", isolation="inline")
    assert (play.termination, play.moves) == ("illegal", ["1"])


def test_an_mkagent_engine_is_ready_when_it_rests_where_psutil_calls_everything_running(
    desk, monkeypatch
):
    monkeypatch.setattr(psutil.Process, "status", lambda process: psutil.STATUS_RUNNING)
    warm_up = "import time\nwhile time.process_time() < 0.4: pass\n"
    desk.write("bot.py", warm_up + (HERE / "mkagent_bot.py").read_text())
    began = time.monotonic()
    bot = engine("bot.py", protocol="mkagent")
    play = desk.play(bot, "first.py", game="kalah", isolation="inline")
    assert time.monotonic() - began < 8
    assert play.termination == "normal" and play.seconds[0] < 0.3


def gomocup(column, line_end="crlf"):
    return engine(HERE / "gomocup_bot.py", str(column), line_end, protocol="gomocup")


def commands(log):
    return [line for line in log.splitlines() if not line.startswith(("INFO", "MESSAGE", "DEBUG"))]


@pytest.mark.parametrize(
    ("game", "rule", "line_end"),
    [("gomoku", 0, "lf"), ("gomoku(exact=true)", 1, "cr"), ("renju", 4, "crlf")],
)
def test_gomocup_engines_are_told_the_rule_the_limits_and_each_move(desk, game, rule, line_end):
    table = gomocup(2, line_end), gomocup(9, line_end)
    play = desk.play(*table, game=game, move_seconds=20, game_seconds=100, memory_mb=500)
    assert " ".join(play.moves) == "c1 j1 c2 j2 c3 j3 c4 j4 c5" and play.returns == (1, -1)
    assert commands(play.logs[0]) == [
        "START 15",
        "BEGIN",
        *(f"TURN 9,{y}" for y in range(4)),
        "END",
    ]
    assert commands(play.logs[1]) == ["START 15", *(f"TURN 2,{y}" for y in range(4)), "END"]
    infos = [line.split()[1:] for line in play.logs[0].splitlines() if line.startswith("INFO")]
    told = {key: int(value) for key, value in infos}
    assert told["rule"] == rule and 400 << 20 < told["max_memory"] < 500 << 20
    assert (
        10_000 < told["timeout_turn"] < 20_000 < told["time_left"] < told["timeout_match"] < 10**5
    )


def test_a_gomocup_engine_that_suggests_a_point_is_told_to_play_it(desk):
    script = """
        row=0
        while read -r word rest; do case $word in
            START) echo OK;;
            BEGIN*|TURN) echo "suggest 4, $row"; row=$((row + 1));;
            PLAY) echo "$rest";;
        esac; done
    """
    play = desk.play(shell(script, "gomocup"), gomocup(9), game="gomoku", move_seconds=20)
    assert " ".join(play.moves) == "e1 j1 e2 j2 e3 j3 e4 j4 e5"


def test_a_gomocup_engine_is_given_an_opening_as_a_board(desk):
    play = desk.play(gomocup(0), gomocup(9), game="gomoku", opening=[(0,), (17,), (112,)])
    assert commands(play.logs[1])[1:7] == ["BOARD", "0,0,2", "2,1,1", "7,7,2", "DONE", "TURN 0,1"]
    assert commands(play.logs[0])[1:7] == ["BOARD", "0,0,1", "2,1,2", "7,7,1", "9,0,2", "DONE"]


@pytest.mark.parametrize(
    ("game", "column", "reason"),
    [("gomoku(size=9)", 0, "refused a board of size 9"), ("gomoku", 15, "15,0, which is off the")],
)
def test_a_gomocup_engines_refusal_or_stray_point_is_explained(desk, game, column, reason):
    play = desk.play(gomocup(column), "first.py", game=game, isolation="inline")
    assert reason in play.forfeits[0].reason


@pytest.mark.system
@pytest.mark.parametrize("isolation", ["process", "sandbox"])
def test_the_c_example_plays_a_rated_tournament(cli, tmp_path, isolation):
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["cc", *flags, "-o", tmp_path / "engine", C_EXAMPLE], check=True)
    spec = 'engine(command=["./engine"])'
    table = ["--game", "kalah", "--agent", spec, "--agent", "random", "--games", 10, "--seed", 1]
    cli("tournament", "run", *table, "--isolation", isolation, "--workers", 1)
    rows = {row["agent"]: row for row in json.loads(cli("leaderboard", "--format", "json").stdout)}
    assert (rows[spec]["games"], rows[spec]["faults"]) == (10, 0) and rows[spec]["sigma"] < 25 / 3
