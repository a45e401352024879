import re

import pytest

from tests.docs.pages import PAGES, ROOT, Block, anchors, blocks, links
from tests.docs.reader import reading_in

RUN = ("sh", "console", "python", "toml", "json")
NOT_RUN = {
    # A page, and words from one of its blocks.
    ("README.md", "make test"): "these set up the checkout that the tests run in",
    ("docs/clusters.md", "SLURMCluster"): "needs SLURM",
    ("docs/databases.md", "make check"): "CI runs this itself",
    ("docs/language-models.md", "transformers serve"): "downloads a model, and takes minutes",
    ("docs/ratings.md", "pull_request"): "a GitHub workflow",
}


def is_excused(page, block):
    return any(name == page and words in block.text for name, words in NOT_RUN)


def blocks_to_follow(page):
    return [block for block in blocks(page) if not is_excused(page, block)]


def needs_postgres(page):
    return any("postgresql:" in block.text for block in blocks_to_follow(page))


def marked(page):
    text = "".join(block.text for block in blocks_to_follow(page))
    serves = re.search("postgresql:|dask scheduler|grpc:", text)
    return pytest.param(page, marks=pytest.mark.service if serves else pytest.mark.system)


@pytest.mark.parametrize("page", [marked(page) for page in PAGES if blocks_to_follow(page)])
def test_a_reader_can_follow_it_from_top_to_bottom(page, tmp_path):
    with reading_in(tmp_path) as reader:
        if needs_postgres(page):
            reader.start_postgres()
        for block in blocks_to_follow(page):
            reader.follow(block)


@pytest.mark.parametrize("page", PAGES)
def test_each_block_is_run_or_saved_or_is_a_picture_or_has_an_excuse(page):
    for block in blocks_to_follow(page):
        is_picture = block.language == "text" and not re.search(r"(?m)^(\$ )?arena ", block.text)
        assert block.language in RUN or block.file or is_picture, block.where


@pytest.mark.parametrize(("page", "words"), NOT_RUN)
def test_each_excuse_is_for_one_block(page, words):
    assert sum(words in block.text for block in blocks(page)) == 1


@pytest.mark.parametrize("page", PAGES)
def test_its_links_lead_to_files_and_headings_that_exist(page):
    for link in links(page):
        if not link.startswith("https://"):
            path, _, anchor = link.partition("#")
            target = (ROOT / page).parent / path if path else ROOT / page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize(
    ("language", "text", "complaint"),
    [
        ("sh", "true\nls missing | cat", "missing"),
        ("sh", "echo 'Forfeits: mine 2'", "Forfeits"),
        ("console", "$ echo one\ntwo", "lacks: two"),
        ("python", "import missing", "ModuleNotFoundError"),
        ("toml", "gmaes = 2", "no such key"),
        ("sh", "echo tcp://head:8786", "another machine"),
    ],
)
def test_a_block_that_misleads_is_caught(tmp_path, language, text, complaint):
    with reading_in(tmp_path) as reader, pytest.raises(Exception, match=complaint):
        reader.follow(Block("page.md:1", language, text, file=None, append=False))
