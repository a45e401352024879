import json
import sys
from pathlib import Path

import pytest

FIRST = "def act(turn):\n    return turn.legal_actions[0]\n"
LAST = "def act(turn):\n    return turn.legal_actions[-1]\n"
CRASH = "def act(turn):\n    raise RuntimeError\n"


@pytest.fixture
def compare(cli, tmp_path):
    for name, source in {"first": FIRST, "last": LAST, "crash": CRASH}.items():
        (tmp_path / f"{name}.py").write_text(source)

    def run(*arguments, status, game="connect_four"):
        usual = "--game", game, "--isolation", "inline", "--format", "json"
        done = cli("compare", *arguments, *usual, status=status)
        # NaN and Infinity are not JSON.
        return json.loads(done.stdout or "{}", parse_constant=pytest.fail), done.stderr

    return run


def stored(cli):
    return json.loads(cli("matches", "list", "--format", "json").stdout)


def test_all_wins_are_accepted_in_words_with_a_live_ratio(cli, tmp_path):
    (tmp_path / "crash.py").write_text(CRASH)
    done = cli("compare", "random", "crash.py", "--game", "connect_four", "--seed", 1)
    assert done.stdout.startswith("Accepted: random gains more than 0 Elo on crash.")
    assert "LLR" in done.stderr
    assert "Forfeits: crash" in done.stderr


def test_all_losses_are_rejected(compare):
    record, _ = compare("crash.py", "random", "--seed", 1, status=1)
    # Each lost pair adds log(0.4569 / 0.5) = -0.0901, and the bound is -2.944.
    assert record["pentanomial"] == [33, 0, 0, 0, 0]
    assert record["elo_low"] is None


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("connect_four", ["--random-plies", 0, "--elo0", -30, "--elo1", 0]),
        ("connect_four", ["--max-games", 10]),
        ("kuhn_poker", ["--elo0", -30, "--elo1", 0]),
        ("openspiel(game=tiny_hanabi)", []),
    ],
)
def test_an_agent_that_forfeits_every_game_loses_as_either_side(compare, game, options):
    record, _ = compare("crash.py", "first.py", *options, game=game, status=1)
    assert (record["losses"], record["repeated_games"]) == (record["games"], 0)
    record, _ = compare("first.py", "crash.py", *options, game=game, status=0)
    assert record["wins"] == record["games"]


@pytest.mark.parametrize(
    "source",
    [
        "import arena\n"
        "class SecondSeat(arena.Agent):\n"
        "    def start(self, game, player):\n"
        "        assert player == 0\n"
        "    def act(self, turn):\n"
        "        return -1\n",
        "import time\ndef act(turn):\n    time.sleep(0.06)\n    return turn.legal_actions[0]\n",
    ],
    ids=["at the start", "by timeout"],
)
def test_forfeits_before_the_first_move_are_not_repeats(compare, tmp_path, source):
    (tmp_path / "broken.py").write_text(source)
    options = "--random-plies", 0, "--move-seconds", 0.05, "--elo1", 200
    record, _ = compare("broken.py", "first.py", *options, status=1)
    assert record["llr"] <= record["llr_lower"]


def test_forfeiting_every_game_is_rejected_even_beside_a_rival_that_does_so_too(compare):
    record, _ = compare("crash.py", "crash.py", "--elo0", -30, game="goofspiel", status=1)
    assert (record["games"], record["ignored_games"]) == (0, 96)


@pytest.mark.parametrize(
    ("game", "winner", "loser"),
    [("matrix_rps", "first.py", "last.py"), ("matrix_pd", "last.py", "first.py")],
)
def test_a_lopsided_record_is_decided_when_the_games_run_out(compare, game, winner, loser):
    options, game = ("--elo1", 1, "--max-games", 22), f"openspiel(game={game})"
    won, _ = compare(winner, loser, *options, game=game, status=0)
    lost, _ = compare(loser, winner, *options, game=game, status=1)
    assert lost["llr_lower"] < lost["llr"] < 0 < won["llr"] < won["llr_upper"]


def test_an_agent_against_itself_splits_every_pair_and_is_rejected(compare):
    record, _ = compare("first.py", "first.py", "--seed", 1, status=1)
    assert (record["new"], record["old"], record["elo"]) == ("first (new)", "first (old)", 0)
    assert record["pentanomial"] == [0, 0, record["games"] / 2, 0, 0]


def test_it_warns_of_one_version_on_both_sides_and_takes_a_tournaments_limits(cli):
    command = "compare", "random", "random", "--game", "tic_tac_toe", "--max-games", 2
    assert "are the same version" in cli(*command, "--memory-mb", 500, status=3).stderr
    assert "startup_seconds" in cli(*command, "--startup-seconds", -1, status=2).stderr


def test_it_is_undecided_at_the_limit_and_goes_on_from_there(compare, cli):
    record, _ = compare("random", "first.py", "--max-games", 7, status=3)
    before = {match["id"] for match in stored(cli)}
    assert record["games"] == len(before) == 6
    compare("random", "first.py", "--max-games", 20, status=3)
    after = {match["id"] for match in stored(cli)}
    assert before < after
    assert len(after) == 20


def test_workers_change_nothing(compare):
    one, _ = compare("random", "last.py", "--seed", 2, "--workers", 1, "--db", "1.db", status=1)
    many, _ = compare("random", "last.py", "--seed", 2, "--workers", 3, "--db", "3.db", status=1)
    assert one == many


def test_each_opening_of_a_file_is_played_from_both_seats_and_repeats_decide_nothing(
    compare, cli, tmp_path
):
    (tmp_path / "book.txt").write_text("4 4\n3 5\n")
    record, warnings = compare("first.py", "last.py", "--openings", "book.txt", status=3)
    assert record["games"] == 4 + record["repeated_games"]
    assert "use more openings" in warnings
    played = {(match["agents"][0], *match["moves"][:2]) for match in stored(cli)}
    assert played == {(name, *line) for name in ("first", "last") for line in ("44", "35")}


def test_losing_the_usual_game_is_not_outweighed_by_winning_the_rare_ones(compare, tmp_path):
    # Three times in four it gives up in the same way. Otherwise it plays, and mostly wins.
    (tmp_path / "moody.py").write_text(
        "def act(turn):\n"
        "    if len(turn.history) < 2 and turn.rng.random() < 0.75:\n"
        "        return -1\n"
        "    return turn.rng.choice(turn.legal_actions)\n"
    )
    (tmp_path / "brief.py").write_text(
        "def act(turn):\n    return turn.legal_actions[0] if len(turn.history) < 6 else -1\n"
    )
    record, _ = compare("moody.py", "brief.py", "--random-plies", 0, "--seed", 1, status=1)
    assert record["wins"] / record["games"] == pytest.approx(0.25, abs=0.08)
    assert record["elo_low"] < -191 < record["elo_high"]


def test_an_engine_that_cannot_take_an_opening_is_given_none(cli):
    command = [sys.executable, str(Path(__file__).parents[1] / "plugins/engines/mkagent_bot.py")]
    engine = f'engine(command={json.dumps(command)}, protocol="mkagent")'
    done = cli("compare", engine, "random", "--game", "kalah", "--max-games", 2, status=3)
    assert "2 games" in done.stdout
    assert "Forfeits" not in done.stderr


def test_poker_is_judged_by_chips_and_not_by_hands_won(compare, tmp_path):
    # A jack loses every showdown, so folding it wins no more hands but saves chips.
    (tmp_path / "careful.py").write_text(
        "def act(turn):\n"
        "    card = turn.game.format_action(turn.observation.card, player=-1)\n"
        "    return turn.game.parse_action('pass' if card == 'J' else 'bet')\n"
    )
    record, _ = compare("careful.py", "last.py", "--seed", 1, game="kuhn_poker", status=0)
    assert record["mean_margin"] > 0
    assert record["wins"] == record["losses"]


@pytest.mark.parametrize(
    ("arguments", "game", "message"),
    [
        (["random", "randum"], "connect_four", 'Did you mean "random"'),
        (["random", "first.py", "--openings", "none.txt"], "connect_four", "none.txt"),
        (["random", "first.py"], "goofspiel(players=3)", "a game for two players"),
    ],
)
def test_bad_input_exits_2_and_leaves_no_database(compare, tmp_path, arguments, game, message):
    assert message in compare(*arguments, game=game, status=2)[1]
    assert not (tmp_path / "arena.db").exists()
