"""Whatever HTTP allows a server to answer is read, and a part is never taken for the whole."""

import re

import fastscan
import pytest
from remote_support import packed
from support import LABEL_MAP, framed, sound
from test_remote_http import count


def in_parts(data, choose):
    """A server that answers 206 with the range that `choose` makes of the one that was asked."""

    def answer(request):
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("Range", "bytes=0-"))
        start, end = choose(int(asked[1]), min(int(asked[2] or len(data)) + 1, len(data)))
        headers = {"ETag": '"1"', "Content-Range": f"bytes {start}-{end - 1}/{len(data)}"}
        return 206, headers, data[start:end]

    return answer


@pytest.mark.parametrize(
    "choose",
    [
        lambda start, end: (start, min(end, start + 90_000)),
        lambda start, end: (start, min(end, start + 5) if start < 20 else end),
        lambda start, end: (start - start % 4096, end),
    ],
    ids=["capped", "shorter than a header", "aligned"],
)
def test_a_range_other_than_was_asked_for(server, data, choose):
    server.fault = in_parts(data, choose)
    found = count(f"{server.url}/a.record", split=400_000)
    assert (found.records, found.files[0].damage) == (400, ())


@pytest.mark.parametrize("url", ["{}/a.record", "s3://b/a.record"])
def test_a_part_is_not_the_whole(server, data, url):
    server.fault = in_parts(data, lambda *_: (0, len(framed(sound(8)))))
    with pytest.raises(fastscan.InputError, match=r"different byte range|changed|cut short"):
        fastscan.count(url.format(server.url))


def test_a_part_under_the_status_of_a_whole(server, data):
    always_the_first = in_parts(data, lambda *_: (0, len(framed(sound(8)))))
    server.fault = lambda it: (200, *always_the_first(it)[1:])
    with pytest.raises(fastscan.InputError, match="different byte range"):
        fastscan.count(f"{server.url}/a.record")
    capped = in_parts(data, lambda start, end: (start, min(end, start + 90_000)))
    server.fault = lambda it: (200, *capped(it)[1:])
    assert fastscan.count(f"{server.url}/a.record").records == 400


@pytest.mark.parametrize("stated", [{"Content-Range": "bytes 0-11/*"}, {}], ids=str)
def test_ranges_of_a_file_of_unknown_size(server, data, stated):
    url, part = server.put("a.record", data), (206, stated, data[:12])
    server.fault = lambda it: it.span and part
    assert fastscan.count(url).records == 400
    server.fault = lambda _: part
    with pytest.raises(fastscan.InputError, match="only a part"):
        fastscan.count(url)


def test_redirects_outside_ascii_and_without_end(server, data):
    server.put("é.record", data)
    onward = {"/a.record": "/é.record".encode().decode("latin-1"), "/loop": "/loop"}
    server.fault = lambda it: (
        (302, {"Location": onward[it.target]}, b"") if it.target in onward else None
    )
    assert fastscan.count(f"{server.url}/a.record").records == 400
    with pytest.raises(fastscan.InputError, match="redirects too many times"):
        fastscan.count(f"{server.url}/loop")


def test_no_content_is_not_an_empty_file(server):
    server.fault = lambda _: (202, {}, b"")
    with pytest.raises(fastscan.InputError, match="202"):
        fastscan.count(f"{server.url}/a.record")


@pytest.mark.parametrize("url", ["{}/b/a.record", "s3://b/a.record"])
def test_all_of_a_file_after_a_range(server, data, url):
    server.put("b/a.record", data)
    server.fail_in_turn(lambda: setattr(server, "ranges", False))
    found = count(url.format(server.url), split=400_000)
    assert (found.records, found.files[0].damage) == (400, ())


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize(
    "header",
    [
        {"Last-Modified": "2015-10-21T07:28:00Z"},
        {"Last-Modified": "Sunday, 06-Nov-94 08:49:37 GMT"},
        {"Last-Modified": "Sun Nov  6 08:49:37 1994"},
        {"Content-Disposition": 'attachment; filename="données.record"'},
        {"Content-Type": "donnée/brute"},
        {"ETag": '"é"'},
    ],
    ids=str,
)
def test_odd_headers(server, data, header, ranges):
    server.extra_headers, server.ranges = header, ranges
    found = count(server.put("a.record", data), split=400_000)
    assert (found.records, found.files[0].damage) == (400, ())


def test_an_odd_date_still_shows_a_change(server, data):
    server.etags, server.extra_headers = False, {"Last-Modified": "2015-10-21T07:28:00Z"}
    later = {"Last-Modified": "2015-10-21T07:28:01Z"}
    server.fail_in_turn(None, None, lambda: setattr(server, "extra_headers", later))
    with pytest.raises(fastscan.InputError, match="changed while"):
        fastscan.count(server.put("a.record", data))


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("same_server", [True, False])
def test_a_password_follows_a_redirect_only_to_its_server(server, data, ranges, same_server):
    other = server if same_server else type(server)()
    other.ranges = ranges
    moved = (302, {"Location": other.put("new.record", data)}, b"")
    server.fault = lambda it: moved if it.target == "/old.record" else None
    try:
        assert fastscan.count(server.url.replace("//", "//me:hush@") + "/old.record").records == 400
    finally:
        if not same_server:
            other.close()
    assert {"Authorization" in it.headers for it in other.requests} == {same_server}


def test_objects_that_google_unpacks_on_the_way(server, data):
    """Unless the client accepts gzip, a range is ignored and no length is stated."""
    server.put("b/a.record", packed(data))
    server.put("b/map.pbtxt", packed(LABEL_MAP.encode()))

    def unpack(request):
        server.ranges = server.lengths = request.headers.get("Accept-Encoding") == "gzip"
        server.extra_headers = {"Content-Encoding": "gzip"} if server.ranges else {}

    server.fault = unpack
    found = fastscan.stats("gs://b/a.record", label_map="gs://b/map.pbtxt")
    assert found.records == 400


@pytest.mark.parametrize("url", ["{}/b/a.record", "s3://b/a.record", "az://b/a.record"])
def test_objects_stored_packed(server, data, url):
    server.extra_headers = {"Content-Encoding": "gzip"}
    server.put("b/a.record", packed(data))
    label_map = server.put("map.pbtxt", packed(LABEL_MAP.encode()))
    assert fastscan.stats(url.format(server.url), label_map=label_map).records == 400
