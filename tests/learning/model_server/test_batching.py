import asyncio
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from arena.learning.model_server.batching import Batcher


def submit_together(sizes, max_rows, cancelled=(), failing_size=None):
    """Each batch's size, and each answer, when request `n` is `sizes[n]` rows of `n`."""
    batches = []

    def double(inputs):
        batches.append(len(inputs["x"]))
        if batches[-1] == failing_size:
            raise MemoryError
        return {"y": 2 * inputs["x"]}

    async def run(runner):
        batcher = Batcher(double, max_rows, runner)
        answers = [batcher.submit({"x": np.full(size, n)}) for n, size in enumerate(sizes)]
        for place in cancelled:
            answers[place].cancel()
        return await asyncio.gather(*answers, return_exceptions=True)

    with ThreadPoolExecutor(1) as runner:
        answers = asyncio.run(run(runner))
    return batches, [one["y"].tolist() if isinstance(one, dict) else type(one) for one in answers]


@pytest.mark.parametrize(
    ("max_rows", "expected"), [(256, [11]), (4, [3, 6, 2]), (1, [1, 2, 6, 1, 1])]
)
def test_waiting_requests_are_joined_up_to_the_limit_and_parted_again(max_rows, expected):
    batches, answers = submit_together([1, 2, 6, 1, 1], max_rows)
    assert batches == expected
    assert answers == [[0], [2, 2], [4] * 6, [6], [8]]


def test_a_request_that_was_given_up_is_not_run():
    assert submit_together([1, 2, 1], 8, cancelled=[1]) == ([2], [[0], asyncio.CancelledError, [4]])


def test_a_batch_that_fails_spares_the_next():
    assert submit_together([2, 1], 2, failing_size=2) == ([2, 1], [MemoryError, [2]])
