import json
import os
import shutil
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.core.specs import parse_spec
from arena.hosting.packaging.patterns import find_checkpoints
from arena.models import folder
from arena.tournament.config import load_config
from arena.tournament.entrants import Gatherer

POLICY = """
import json
from pathlib import Path
import arena

class Policy(arena.Agent):
    def __init__(self, weights: Path, noise: float = 0, config: Path | None = None, prompt=""):
        self.scores = json.loads(weights.read_text())

    def act(self, turn):
        return max(turn.legal_actions, key=self.scores.__getitem__)
"""


@pytest.fixture(autouse=True)
def policy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("policy.py").write_text(POLICY)


def save(*names, text=None, age=60):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text or json.dumps([*range(9), str(path)]))
        os.utime(path, (time.time() - age,) * 2)


def gatherer(*agents):
    return Gatherer(load_config({"game": "tic_tac_toe", "agents": agents}), Path("snapshots"), {})


def names(*agents):
    return [one.name for one in gatherer(*agents).gather() if not one.set_aside]


def test_steps_come_in_numeric_order_without_their_padding():
    save("c/s_1000.pt", "c/s_0200.pt", "c/s_30.pt", "c/s_best.pt", "c/s_5.pt.tmp", "c/._s_7.pt")
    found = gatherer("policy.py(weights=c/s_{step}.pt)").gather()
    assert [one.name for one in found] == ["policy@30", "policy@200", "policy@1000"]
    assert [one.step for one in found] == [30, 200, 1000]
    assert found[1].spec == "policy.py(weights=c/s_0200.pt)"
    assert len({one.entrant.version for one in found}) == 3


@pytest.mark.parametrize(
    ("pattern", "file", "name"),
    [
        ("c/{run}/s_{step}.pt", "c/ppo/s_10.pt", "ppo@10"),
        ("c/{run}/s_{step}.pt", "c/ppo/seed1/s_10.pt", "ppo/seed1@10"),
        ("c/{run}/nets/{step}.pt", "c/ppo/1/nets/10.pt", "ppo/1@10"),
        ("c/{run}_{step}.pt", "c/ppo_2_10.pt", "ppo_2@10"),
        ("c/{run}{step}.pt", "c/ppo10.pt", "ppo@10"),
        ("c/{run}/{run}-{step}.pt", "c/a/a-10.pt", "a@10"),
        ("c/{run}/final.pt", "c/a/final.pt", "a"),
        ("{step:06d}.pt", "000010.pt", "policy@10"),
        ("./c//my runs/{step}.pt", "c/my runs/10.pt", "policy@10"),
        ('"c [1]/epoch=*-step={step}.ckpt"', "c [1]/epoch=3-step=10.ckpt", "policy@10"),
    ],
)
def test_a_checkpoint_is_named_after_its_run_and_step(pattern, file, name):
    save(file)
    assert names(f"policy.py(weights={pattern})") == [name]


@pytest.mark.parametrize(
    ("chosen", "steps"),
    [("::2", [5, 21, 44]), ("10:33", [10, 21, 33]), ("6::3", [10, 44]), ("21", [21])],
)
def test_a_range_takes_every_nth_step_of_each_run(chosen, steps):
    save(*(f"c/{run}/{step}.pt" for run in "ab" for step in (5, 10, 21, 33, 44)))
    expected = [f"{run}@{step}" for run in "ab" for step in steps]
    assert names(f"policy.py(weights=c/{{run}}/{{step}}.pt@{chosen})") == expected


@given(
    st.sets(st.integers(0, 10**12), min_size=1, max_size=6), st.integers(1, 3), st.integers(1, 9)
)
def test_any_steps_are_found_however_they_are_padded(tmp_path_factory, steps, nth, width):
    root = tmp_path_factory.mktemp("steps")
    save(*(root / f"v2_{step:0{width}}.pt" for step in steps))
    found = find_checkpoints(parse_spec(f"a.py(w=v2_{{step}}.pt@::{nth})"), root)
    assert [one.key.step for one in found] == sorted(steps)[::nth]


def test_a_name_replaces_the_files_and_comes_before_a_run():
    save("c/a/1.pt")
    plain, runs = "policy.py(weights=c/a/{step}.pt)", "policy.py(weights=c/{run}/{step}.pt)"
    agents = [{"use": plain, "name": "ppo"}, {"use": runs, "name": "dqn"}]
    assert names(*agents, {"use": runs, "name": "{run}-x"}) == ["ppo@1", "dqn/a@1", "a-x@1"]


def test_patterns_of_one_file_are_told_apart_by_the_options_that_differ():
    save("a/1.pt", "a/2.pt", "b/1.pt")
    assert names("policy.py(weights=a/{step}.pt@1)", "policy.py(weights=a/{step}.pt@2:)") == [
        "policy@1",
        "policy@2",
    ]
    assert names("policy.py(weights=b/{step}.pt)", "policy.py(weights=b/{step}.pt, noise=1)") == [
        "policy@1",
        "policy(noise=1)@1",
    ]
    assert names("policy.py(weights=a/{step}.pt)", "policy.py(weights=b/{step}.pt)")[1:] == [
        "policy(weights=a/{step}.pt)@2",
        "policy(weights=b/{step}.pt)@1",
    ]


def test_a_file_that_is_listed_twice_is_named_with_its_options():
    save("a.pt", "b.pt")
    first, second = "policy.py(weights=a.pt)", "policy.py(weights=b.pt)"
    assert names(first, second) == ["policy(weights=a.pt)", "policy(weights=b.pt)"]
    assert names(first, {"use": second, "name": "other"}) == ["policy", "other"]
    with pytest.raises(arena.InputError, match="is used twice"):
        names(first, first)


def test_a_second_pattern_gives_each_checkpoint_the_file_of_its_own_run():
    save("c/a/1.pt", "c/a/config.json", "c/b/1.pt")
    a, b = gatherer("policy.py(config=c/{run}/config.json, weights=c/{run}/{step}.pt)").gather()
    assert a.spec == "policy.py(config=c/a/config.json, weights=c/a/1.pt)"
    assert b.set_aside == "c/{run}/config.json has no file to go with c/b/1.pt"


def test_agents_model_folders_and_engines_take_patterns_too():
    shutil.copytree(folder.SHIPPED / "ppo" / "connect_four", "runs/ppo/7")
    save("old/bot_3.py", "old/4/agent.py", text="def act(turn): return 0")
    save("nets/5.bin")
    assert names("mcts(model=runs/ppo/{step})", "runs/{run}/{step}") == ["mcts@7", "ppo@7"]
    assert names("old/bot_{step}.py", "old/{step}/") == ["bot@3", "old@4"]
    (engine,) = gatherer('engine(command=["sh", "--net=nets/{step}.bin"])').gather()
    assert (engine.name, engine.spec) == ("engine@5", 'engine(command=["sh", "--net=nets/5.bin"])')


def test_quoted_text_that_is_no_path_is_the_agents_own():
    save("a.pt")
    (one,) = gatherer('policy.py(weights=a.pt, prompt="This is {step}.")').gather()
    assert one.program.options["prompt"] == "This is {step}."


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("polcy.py(weights=c/{step}.pt)", "there is no file or folder .*polcy.py"),
        ("mcts(modle=c/{step}.pt)", 'no option "modle"'),
        ("policy.py(weights=c/{epoch}.pt)", "may hold {step}, {run} and"),
        ("policy.py(weights=c/{run}.pt@::2)", "a range needs {step}"),
        ("policy.py(weights=c/*{step}.pt)", "cannot tell c/1.pt from c/x1.pt"),
    ],
)
def test_a_mistake_in_the_spec_stops_the_run(spec, message):
    save("c/1.pt", "c/x1.pt")
    with pytest.raises(arena.InputError, match=message):
        names(spec)


@pytest.mark.parametrize("isolation", ["process", "inline"])
def test_bad_checkpoints_are_named_and_the_others_play(cli, isolation):
    save("c/1.pt", "c/4.pt")
    save("c/2.pt", text="[0, 1, 2, 3")
    save("c/3.pt", text="[0, 1, 2]")  # It loads, but has too few outputs for the game.
    agents = ["--agent=policy.py(weights=c/{step}.pt)", "--agent=policy.py(weights=d/{run}.pt)"]
    done = cli("tournament", "run", "--game=tic_tac_toe", *agents, f"--isolation={isolation}")
    assert "set aside policy@2: raised json.decoder.JSONDecodeError" in done.stderr
    assert "set aside policy@3: raised IndexError" in done.stderr
    assert done.stderr.count("Is the file whole, and of this network?") == 2
    assert "nothing matches d/{run}.pt" in done.stderr
    standings = json.loads(cli("leaderboard", "--all-versions", "--format=json").stdout)
    assert {row["agent"]: row["faults"] for row in standings} == {"policy@1": 0, "policy@4": 0}


def test_a_watch_waits_for_files_to_settle_and_prepares_each_once():
    watch = gatherer("policy.py(weights=c/{step}.pt)", "random")
    assert [one.name for one in watch.gather(watching=True)] == ["random"]
    save("c/1.pt")
    save("c/2.pt", text="[0, 1", age=0)
    first, _ = watch.gather(watching=True)
    save("c/2.pt", age=30)
    Path("c/1.pt").unlink()
    again, second, _ = watch.gather(watching=True)
    assert again is first
    save("c/2.pt", text="[8, 7]", age=20)
    assert watch.gather(watching=True)[1].entrant.version != second.entrant.version


def test_every_nth_keeps_its_count_when_training_deletes_old_checkpoints():
    watch = gatherer("policy.py(weights=c/{step}.pt@::3)")
    for step in range(8):
        shutil.rmtree("c", ignore_errors=True)
        save(f"c/{step}.pt")
        found = watch.gather(watching=True)
    assert [one.step for one in found] == [0, 3, 6]
