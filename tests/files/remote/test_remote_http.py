"""A web server gives the local answer, or an error of the run."""

import multiprocessing
import pickle
import signal
import sys
import threading
import traceback
import zlib
from base64 import b64encode

import fastscan
import polars
import pytest
from fastscan._files.find import Finder
from fastscan._files.remote import reader
from fastscan._scan.count import build_count
from fastscan._scan.scanner import Scanner
from remote_support import packed, rebased
from support import (
    IMAGE,
    framed,
    picture,
    record,
    run,
    run_json,
    sound,
    start,
    write_bytes,
)

FORMS = {
    "plain": bytes,
    "gzip": packed,
    "zlib": zlib.compress,
    "damaged": lambda data: data[:5000] + data[5003:-9],
    "empty": lambda data: b"",
}


def count(path, **options):
    scanner = Scanner(**options)
    return build_count(scanner.scan(scanner.finder.find(path)))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("split", [None, 70_001])
def test_same_answer_as_a_file(server, data, tmp_path, form, split):
    content = FORMS[form](data)
    local = count(write_bytes(tmp_path / "a.record", content))
    remote = count(server.put("a.record", content), split=split)
    assert rebased(remote, server.url) == rebased(local, tmp_path)


@pytest.mark.parametrize("form", FORMS)
def test_same_table_as_a_file(server, data, tmp_path, form):
    content = FORMS[form](data * 3)
    local, remote = (
        polars.DataFrame(fastscan.table(path, skip_damaged=form == "damaged")).drop("file")
        for path in (write_bytes(tmp_path / "a.record", content), server.put("a.record", content))
    )
    assert remote.equals(local)
    assert len(local) == fastscan.count(tmp_path / "a.record").records


@pytest.fixture(scope="module")
def content():
    """Images for `--fast` to hop over, one of them too long to be read through."""
    sizes = (50_000, 2_600_000, 0, 300_000)
    return framed(record({IMAGE: [picture(size) + bytes(size)]}, seed=size) for size in sizes)


@pytest.mark.parametrize("command", [["stats"], ["stats", "--fast"], ["schema"], ["check"]])
def test_commands(server, content, tmp_path, command):
    local = run_json(*command, write_bytes(tmp_path / "a.record", content))
    remote = run_json(*command, server.put("a.record", content))
    assert rebased(remote, server.url) == rebased(local, tmp_path)


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("form", ["plain", "gzip"])
def test_records_and_one_record(server, data, tmp_path, form, ranges):
    server.ranges = ranges
    content = FORMS[form](data)
    local = list(fastscan.records(write_bytes(tmp_path / "a.record", content)))
    remote = list(fastscan.records(server.put("a.record", content)))
    assert [it["image/encoded"] for it in remote] == [it["image/encoded"] for it in local]
    assert fastscan.record_at(remote[300].location)["image/encoded"] == local[300]["image/encoded"]


def test_a_unit_is_one_large_request(server, data):
    fastscan.count(server.put("a.record", data))
    assert [len(it.span) for it in server.requests] == [12, len(data) - 12, 1]


def test_a_lone_reader_has_several_requests_in_flight(server, data, monkeypatch):
    monkeypatch.setattr(reader, "BLOCKS_FROM", 300_000)
    monkeypatch.setattr(reader, "BLOCK_BYTES", 50_000)
    together = threading.Barrier(reader.BLOCKS_AT_ONCE, timeout=30)

    def meet(request):
        if len(request.span) == 50_000 and request.span.start < 50_000 * together.parties:
            together.wait()

    server.fault = meet
    assert fastscan.count(server.put("a.record", packed(data))).records == 400
    assert not together.broken
    assert max(len(it.span) for it in server.requests) == 50_000


@pytest.mark.parametrize("fault", [503, 429, "drop", "hang", "cut", "stall", "short"])
@pytest.mark.parametrize("etags", [True, False])
def test_passing_failures_are_retried(server, data, impatient, fault, etags):
    server.etags = etags
    left = server.fail_in_turn(fault, None, fault, fault)
    found = count(server.put("a.record", data), split=400_000)
    assert (found.records, found.files[0].damage, left) == (400, (), [])


@pytest.mark.parametrize("fault", [503, 403, 404, "drop", "cut", "short"])
def test_lasting_failures_are_errors_and_not_damage(server, data, fault):
    server.fault = lambda request: fault if request.span.stop > 600_000 else None
    with pytest.raises(fastscan.InputError, match=r"cannot read http://.*/a\.record: "):
        count(server.put("a.record", data), split=300_000)


@pytest.mark.parametrize("etags", [True, False])
def test_a_file_replaced_between_requests(server, data, etags):
    server.etags = etags
    other = data[::-1] if etags else data + data
    server.fail_in_turn(lambda: server.put("a.record", other))
    done = run("count", server.put("a.record", data), status=2)
    assert "changed while it was read" in done.stderr
    assert not done.stdout


def test_a_file_rewritten_during_its_reply(server, data):
    server.fail_in_turn(None, lambda: server.put("a.record", data[::-1]))
    with pytest.raises(fastscan.InputError, match="changed while it was read"):
        fastscan.count(server.put("a.record", data))


@pytest.mark.parametrize("lacks", ["ranges", "lengths"])
@pytest.mark.parametrize("form", ["plain", "gzip"])
def test_a_plain_server_is_streamed(server, data, impatient, lacks, form):
    setattr(server, lacks, False)
    left = server.fail_in_turn(None, 503, "cut", "stall", "drop")
    found = fastscan.count(server.put("a.record", FORMS[form](data)))
    assert (found.records, found.files[0].damage, left) == (400, (), [])


@pytest.mark.parametrize("lacks", ["ranges", "lengths"])
def test_a_stream_that_keeps_breaking(server, data, lacks):
    setattr(server, lacks, False)
    server.fault = lambda _: "cut"
    with pytest.raises(fastscan.InputError, match=r"cut short|connection was lost"):
        fastscan.count(server.put("a.record", data))


def test_shard_sets(server):
    for n in range(20):
        server.put(f"train-{n:05}-of-00020", framed(sound(1, n)))
    assert fastscan.count(f"{server.url}/train@20").records == 20
    del server.files["/train-00007-of-00020"]
    with pytest.raises(fastscan.InputError, match=r"1 of 20 shards is missing: .*00007"):
        fastscan.count(f"{server.url}/train@20")


@pytest.mark.parametrize("name", ["*.record", "train-?????-of-00002", "folder/"])
def test_a_server_cannot_be_listed(server, name):
    with pytest.raises(fastscan.InputError, match="cannot be listed"):
        fastscan.count(f"{server.url}/{name}")
    assert not server.requests


@pytest.mark.parametrize("ranges", [True, False])
def test_secrets_reach_the_server_and_no_report(server, data, ranges):
    server.ranges = ranges
    server.put("a b/c.record", data)
    target = "/a%20b%2Fc.record?sig=hush%2F+hush"
    url = server.url.replace("//", "//me:hush%21@") + target
    done = run("stats", url, "--json", status=0)
    assert "hush" not in done.stdout + done.stderr + repr(vars(Finder().find(url)[0]))
    sent = {(it.target, it.headers["Authorization"]) for it in server.requests}
    assert sent == {(target, f"Basic {b64encode(b'me:hush!').decode()}")}


@pytest.mark.parametrize("fault", [400, 403, 404, 503, "drop"])
@pytest.mark.parametrize("ranges", [True, False])
def test_secrets_reach_no_error(server, data, fault, ranges):
    server.ranges = ranges
    server.fail_in_turn(None, *[fault] * 50)
    url = server.put("a.record", data).replace("//", "//me:hush@") + "?sig=hush"
    with pytest.raises(fastscan.InputError) as caught:
        fastscan.count(url)
    assert "hush" not in "".join(traceback.format_exception(caught.value))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    "url", ["s3://id:hu/sh@b/k", "s3://b/k?Signature=hush", "http://me:hu/sh@127.0.0.1/k", "s3://"]
)
def test_malformed_urls_are_not_repeated(url):
    with pytest.raises(fastscan.InputError, match="malformed") as caught:
        fastscan.count(url)
    assert "hu" not in str(caught.value)


def test_unknown_scheme():
    with pytest.raises(fastscan.InputError, match="supported schemes are s3://"):
        fastscan.count("ftp://127.0.0.1/a.record")


def test_without_the_extra(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "obstore", None)
    with pytest.raises(fastscan.MissingExtraError, match=r"pip install '\.\[remote\]'"):
        fastscan.count(f"{server.url}/a.record")


@pytest.mark.parametrize("answered", [0, 1], ids=["finding", "scanning"])
def test_interrupt_while_the_server_hangs(server, data, answered):
    hanging = threading.Event()

    def hang(_):
        if len(server.requests) > answered:
            hanging.set()
            return "hang"
        return None

    server.fault = hang
    with start("count", server.put("a.record", data), text=True) as process:
        assert hanging.wait(60)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == "fastscan: interrupted\n"
    assert process.returncode == 130
    assert len(server.requests) == answered + 1


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_fails_clearly_and_leaves_its_parent_working(server, data):
    url = server.put("a.record", data)
    fastscan.count(url)
    pool = multiprocessing.get_context("fork").Pool(1)
    with pool, pytest.raises(fastscan.InputError, match=r"forked.*spawn"):
        pool.apply_async(fastscan.count, (url,)).get(60)
    assert fastscan.count(url).records == 400
