import psutil

from arena.evaluation.tuning.tune import Settings, tune
from arena.ratings.sprt import Sprt
from benchmarks.tuning import FOLDER


def test_the_processes_of_past_settings_are_ended(tmp_path):
    counts = []

    def count_processes(line):
        counts.append(len(psutil.Process().children(recursive=True)))

    settings = Settings(games=16, step_pairs=1, test_games=0, test=Sprt(0, 30), start={})
    keys = {"game": str(FOLDER / "high_number.py"), "seed": 1}
    spec = f"{FOLDER}/tunable.py(c=0.5..3)"
    tune(spec, settings, keys, tmp_path / "a.db", 1, None, count_processes)
    assert len(counts) == 8
    assert max(counts) <= counts[0] + 2
