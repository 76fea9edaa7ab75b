import pytest

from hdrd.records.writing.convention import Preset


@pytest.mark.parametrize("style", list(Preset))
def test_the_first_records_have_the_titles_and_statuses_given(repo, style):
    given = [("Use Postgres", "accepted"), ("Serve images from a CDN", "proposed")]
    repo.hdr("decide", "--title", given[0][0], "--status", given[0][1], "--style", style)
    repo.hdr("decide", "--title", given[1][0])
    records = repo.hdr_json("record", "list")["records"]
    assert sorted((record["title"], record["status"]) for record in records) == sorted(given)
    for record in records:
        assert record["title"] in next(
            line for line in repo.read(record["path"]).split("\n") if line[:2] == "# "
        )
