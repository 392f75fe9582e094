"""`--html` as a file: where it may go, how large it gets, and what it leaves out."""

import gzip
import re

import pytest
from fastscan._cli.main import main
from fastscan._report import pictures
from support import (
    LABEL,
    LABEL_MAP,
    TEXT,
    framed,
    picture,
    record,
    run,
    run_json,
    sound,
    write,
    write_bytes,
)


@pytest.fixture
def data(tmp_path):
    return write(tmp_path / "a.record", sound(3))


@pytest.fixture
def page(tmp_path):
    return tmp_path / "report.html"


@pytest.mark.parametrize("command", ["stats", "check"])
def test_json_stays_pure(data, page, command):
    assert run_json(command, data, "--html", page) == run_json(command, data)
    assert page.read_text().count("<img") == 3


def test_the_page_is_the_same_for_any_thread_count(data, page):
    run("check", data, "--html", page, "--threads", 1)
    first = page.read_bytes()
    run("check", data, "--html", page, "--threads", 3)
    assert page.read_bytes() == first


def test_inputs_and_records_are_never_overwritten(data, tmp_path):
    label_map = write_bytes(tmp_path / "map.pbtxt", LABEL_MAP)
    (tmp_path / "link.html").symlink_to(data)
    other = write_bytes(tmp_path / "b.record.gz", gzip.compress(framed(sound(1))))
    for target in (data, label_map, tmp_path / "link.html", other):
        before = target.read_bytes()
        done = run("stats", data, "--label-map", label_map, "--html", target, status=2)
        assert re.search("is an input|contains records", done.stderr)
        assert target.read_bytes() == before


def test_a_failed_write_keeps_the_printed_result(data, tmp_path):
    done = run("stats", data, "--html", tmp_path, status=2)
    assert "cannot write" in done.stderr
    assert "3 records" in done.stdout


def test_no_images_leaks_no_pixels(tmp_path, page):
    private = {"thumbnail": [b"c2VjcmV0"], "depth": [0.987] * 9, LABEL: [0, 0]}
    run("check", write(tmp_path / "a.record", [record(private)]), "--html", page, "--no-images")
    text = page.read_text()
    assert "data-rule" in text
    assert "--no-images" in text
    assert not re.search(r"<img|data:image|c2VjcmV0|0\.987", text)


def test_a_pipe_is_not_read_twice(page):
    run("stats", "-", "--html", page, input=framed(sound(3)), encoding=None, status=0)
    assert "3 pictures were left out of this page, because a pipe" in page.read_text()


def test_a_compressed_file_is_inflated_only_so_far(tmp_path, page, monkeypatch):
    content = framed(sound(200))
    path = write_bytes(tmp_path / "a.record.gz", gzip.compress(content))
    monkeypatch.setattr(pictures, "_INFLATED_BYTE", 20 * pictures.READING_SECONDS / len(content))
    assert main(["stats", str(path), "--html", str(page), "--json"]) == 0
    shown = [int(it) for it in re.findall(r'alt="a.record.gz record (\d+)', page.read_text())]
    assert shown
    assert max(shown) <= 10
    assert "would have to be decompressed" in page.read_text()


def test_fast_says_what_it_skipped(data, page):
    run("stats", data, "--fast", "--html", page, status=0)
    assert "checksums of the record data were not verified" in page.read_text()
    assert page.read_text().count("<img") == 3


@pytest.mark.parametrize("content", [b"", b"not records at all", framed([{"price": [1]}, b"\xff"])])
@pytest.mark.parametrize("command", ["stats", "check"])
def test_data_without_images(tmp_path, page, command, content):
    main([command, str(write_bytes(tmp_path / "a.record", content)), "--html", str(page)])
    assert "<h1>" in page.read_text()
    assert "<img" not in page.read_text()


def test_a_check_without_records(tmp_path, page):
    run("check", "--label-map", write_bytes(tmp_path / "map.pbtxt", "item {"), "--html", page)
    assert 'data-rule="bad-label-map"' in page.read_text()


def test_the_size_is_bounded(tmp_path, page):
    noise = picture(size=(300, 300), quality=30)
    records = [
        record(
            {
                "image/encoded": [noise],
                TEXT: [b"%d" % (at * 300 + box) + b'"' * 240 for box in range(300)],
                **{f"{at} {key} " + "&" * 200: [b"'" * 99] for key in range(30)},
            },
            boxes=300,
        )
        for at in range(12)
    ]
    run("check", write(tmp_path / "a.record", records), "--html", page)
    assert page.stat().st_size < 5_000_000
    assert "more rows are not shown" in page.read_text()
    assert "<img" in page.read_text()


@pytest.mark.parametrize("command", ["stats", "check"])
@pytest.mark.parametrize("ending", [".record", ".dat", ""])
@pytest.mark.parametrize(
    "content",
    [b"", b"?" + framed(sound(2))[1:], bytes(5000) + framed(sound(1)), b"version https://git-lfs"],
    ids=["empty", "damaged", "zeros", "pointer"],
)
def test_a_broken_record_file_is_not_taken_for_the_page(tmp_path, command, ending, content):
    first = write_bytes(tmp_path / f"a{ending}", content)
    assert main([command, "--html", str(first), str(write(tmp_path / f"z{ending}", sound(1)))]) == 2
    assert first.read_bytes() == content


def test_a_link_does_not_hide_an_empty_record_file(data, page, tmp_path):
    page.symlink_to(write_bytes(tmp_path / "b.record", b""))
    assert "may contain records" in run("check", data, "--html", page, status=2).stderr


@pytest.mark.parametrize(
    ("name", "content"), [("a.record.html", "old"), ("tmp.x1", ""), ("a.record-report", None)]
)
def test_an_earlier_report_or_a_placeholder_is_replaced(data, tmp_path, name, content):
    if content is not None:
        write_bytes(tmp_path / name, content)
    for command in ("stats", "check"):
        assert main([command, str(data), "--html", str(tmp_path / name)]) == 0
        assert f"<title>fastscan {command}" in (tmp_path / name).read_text()
