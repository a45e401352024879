import pytest


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pop"], 'no trainer named "pop"'),
        (["ppo", "--set", "clip"], "--set clip: write it as key=value"),
        (["ppo", "--set", "clip=1", "--set", "clip=2"], '"clip" is set twice'),
        (["ppo", "--minutes", "0"], "must be more than 0"),
        (["ppo", "--minutes", "nan"], "must be more than 0"),
        (["ppo", "--from", "ppo"], "not tic_tac_toe"),
        (["ppo", "--from", "runs/none"], "runs/none does not exist"),
    ],
)
def test_a_bad_command_is_refused_before_a_folder_is_made(cli, tmp_path, arguments, message):
    done = cli("train", *arguments, "--game", "tic_tac_toe", "--out", "out", status=2)
    assert message in done.stderr
    assert not (tmp_path / "out").exists()
