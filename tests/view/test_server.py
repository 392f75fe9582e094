"""The viewer over HTTP, as a browser and a person at a terminal meet it."""

import gzip
import http.client
import io
import json
import re
import shlex
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import fastscan
import numpy as np
import pytest
from fastscan._view import routes
from fastscan._view.cache import Cache
from PIL import Image, ImageColor
from support import (
    IMAGE,
    LABEL,
    LABEL_MAP,
    MASK,
    TEXT,
    XMAX,
    XMIN,
    YMAX,
    YMIN,
    encode,
    framed,
    mask,
    mask_pixels,
    picture,
    record,
    run,
    scene,
    sound,
    start,
    write,
    write_bytes,
)


def fetch(url, body=None, **headers):
    parts = urlsplit(url)
    with closing(http.client.HTTPConnection(parts.netloc, timeout=60)) as connection:
        method = "GET" if body is None else "POST"
        connection.request(method, f"{parts.path}?{parts.query}", body, headers)
        response = connection.getresponse()
        response.data = response.read()
    assert response.status < 500
    return response


def document(url):
    response = fetch(url)
    assert response.status == 200, response.data
    return json.loads(response.data)


def image_at(url):
    response = fetch(url)
    assert response.status == 200, response.data
    image = Image.open(io.BytesIO(response.data))
    assert response.getheader("content-type") == image.get_format_mimetype()
    return image


def findings_of(url):
    for _ in range(1200):
        if (status := document(f"{url}api/findings"))["state"] != "running":
            return status
        time.sleep(0.05)
    raise AssertionError("the check never ended")


def colour_of_first_class(url):
    return ImageColor.getrgb(document(f"{url}api/dataset")["classes"][0]["colour"])


def is_near(pixel, colour):
    return np.abs(np.subtract(pixel[:3], colour)).max() < 40


@pytest.fixture
def serve(tmp_path):
    """Writes records, or the bytes of a file, and returns the URL of their viewer."""
    with ExitStack() as viewers:

        def serve(records, **options):
            data = records if isinstance(records, bytes) else framed(records)
            path = write_bytes(tmp_path / "a.record", data)
            return viewers.enter_context(fastscan.view(path, **options)).url

        yield serve


def test_only_the_token_opens_it(serve):
    url = serve(sound(2))
    root, token = url[:-1].rsplit("/", 1)
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+", root)
    assert len(token) >= 32 and token not in serve(sound(2))
    assert document(f"{url}api/dataset")["records"] == 2
    for wrong in ("", "/", f"/{token[:-1]}", f"/{token}x", "/%C3%A9", f"/x/{token}"):
        for route in ("/", "/api/dataset", "/image/0"):
            response = fetch(root + wrong + route)
            assert response.status == 403 and token.encode() not in response.data


def test_only_names_of_loopback_are_answered_on_any_port(serve):
    url = f"{serve(sound(1))}api/dataset"
    for host in ("localhost", "localhost:9000", "127.0.0.1:1", "[::1]:9000"):
        assert fetch(url, Host=host).status == 200
    for host in ("site.example", "localhost.example", "127.0.0.1.example:80", "a@localhost", ""):
        assert fetch(url, Host=host).status == 403


def test_every_answer_has_the_security_policy(serve):
    url = serve(sound(1))
    for address in (url, f"{url}image/0", f"{url}absent", f"{url[:-2]}/"):
        response = fetch(address)
        policy = response.getheader("content-security-policy")
        assert policy.startswith("default-src 'self';") and "unsafe" not in policy
        assert response.getheader("referrer-policy") == "no-referrer"


def test_the_files_of_the_page_are_served_and_no_others(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(routes, "STATIC", tmp_path / "static")
    write_bytes(tmp_path / "static/index.html", "page")
    write_bytes(tmp_path / "static/main.js", "script")
    write_bytes(tmp_path / "beside.js", "private")
    url = serve(sound(1))
    assert fetch(url).data == b"page"
    assert fetch(f"{url}static/main.js").getheader("content-type").startswith("text/javascript")
    for name in ("../beside.js", "..%2Fbeside.js", "..", "absent.js"):
        assert fetch(f"{url}static/{name}").status == 404


def test_a_bad_request_gets_an_error_in_json(serve):
    url = serve(sound(2))
    addresses = ["image/2", "image/-1", f"image/{10**30}", "image/0?size=0", "image/0?image=x"]
    addresses += ["image/0?image=1", "masks/2", "crop/0/2", "crop/0/0?size=9999", "api/record/2"]
    addresses += ["api/items?sort=upward", "api/counts?class=x", "api/selection", "absent"]
    responses = [fetch(url + address) for address in addresses]
    bodies = ["", "[]", '{"all": 1, "items": []}', '{"all": false, "items": [["0"]]}']
    responses += [fetch(f"{url}api/selection", body) for body in bodies]
    for response in responses:
        assert response.status >= 400 and json.loads(response.data)["error"]


def test_images_are_reduced_but_never_enlarged_or_turned(serve):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = scene(0, (800, 600))
    url = serve([record({IMAGE: [encode(photo, "JPEG", exif=exif, quality=95)]})])
    for query, size in (("?size=100", (100, 75)), ("?size=900", (800, 600)), ("", (800, 600))):
        image = image_at(f"{url}image/0{query}")
        assert image.size == size and not image.getexif()
        assert np.abs(np.asarray(image, int) - np.asarray(photo.resize(size))).mean() < 6


def test_images_are_found_under_any_key(serve):
    frames = [picture(seed, "PNG") for seed in range(3)]
    url = serve([{"left": frames[:2], "note": [b"text"], "right": frames[2:]}])
    assert document(f"{url}api/record/0")["images"] == 3
    for number, frame in enumerate(frames):
        served = image_at(f"{url}image/0?image={number}")
        assert served.tobytes() == Image.open(io.BytesIO(frame)).tobytes()


def test_damage_spoils_only_its_own_picture(serve):
    first = framed([record(), record({IMAGE: [picture()[:200]]})])
    data = bytearray(first + framed(sound(2)))
    data[len(first) + 100] ^= 1
    url = serve(bytes(data))
    assert [fetch(f"{url}image/{index}").status for index in range(2)] == [200, 422]
    assert fetch(f"{url}crop/1/0").status == 422
    items = document(f"{url}api/items")["items"]
    (damaged,) = (item for item in items if item["record"] == 2)
    assert fetch(f"{url}image/{damaged['index']}").status == 422
    assert image_at(f"{url}image/{items[-1]['index']}").size == (64, 48)
    assert findings_of(url)["state"] == "done"
    shown = document(f"{url}api/record/{damaged['index']}")
    assert shown["damage"] and "damaged-record" in [hit["rule"] for hit in shown["findings"]]


def test_masks_have_the_colour_of_their_class(serve):
    url = serve([record({MASK: [mask()]}, boxes=1)])
    layer = image_at(f"{url}masks/0")
    assert np.array_equal(np.asarray(layer)[..., 3] > 0, mask_pixels() > 0)
    *colour, opacity = layer.getpixel((24, 18))
    assert is_near(colour, colour_of_first_class(url)) and opacity < 200
    assert image_at(f"{url}masks/0?size=32").size == (32, 24)


def test_the_mask_of_a_box_that_is_left_out_is_left_out(serve, tmp_path):
    flipped = mask_pixels()[::-1].copy()
    without = write_bytes(tmp_path / "without.csv", "file,record,object\na.record,0,0\n")
    url = serve([record({MASK: [mask(), encode(flipped)]})], without=without)
    assert np.array_equal(np.asarray(image_at(f"{url}masks/0"))[..., 3] > 0, flipped > 0)


@pytest.mark.parametrize("image_format", ["JPEG", "PNG"])
def test_a_crop_shows_its_own_box(serve, image_format):
    # Sizes and places that need each reduction, and then rows which were not yet decoded.
    patches = {
        (0, 0, 600, 600): "blue",
        (700, 900, 740, 940): "red",
        (1001, 997, 1201, 1197): "lime",
    }
    photo = Image.new("RGB", (1201, 1197), "white")
    for box, colour in patches.items():
        photo.paste(colour, box)
    corners = (np.array(list(patches)) / (photo.size * 2)).T.tolist()
    boxes = dict(zip((XMIN, YMIN, XMAX, YMAX), corners, strict=True))
    url = serve([record({IMAGE: [encode(photo, image_format)], **boxes}, boxes=3)])
    outline = colour_of_first_class(url)
    for number, colour in enumerate(patches.values()):
        crop = image_at(f"{url}crop/0/{number}?size=130")
        assert crop.size == (130, 130)
        for place in ((22, 22), (65, 65), (107, 107)):
            assert is_near(crop.getpixel(place), ImageColor.getrgb(colour))
        assert is_near(crop.getpixel((15, 65)), outline)
        margin = (124, 65) if number < 2 else (5, 65)
        assert is_near(crop.getpixel(margin), (255, 255, 255))


def test_unsound_boxes_have_crops_too(serve):
    odd = {XMIN: [0.9, 0.5, 7.0, float("nan")], XMAX: [0.1, 0.5, 9.0, 0.5], YMIN: [0.2, 0.6, -3, 0]}
    url = serve([record(odd, boxes=4)])
    assert [image_at(f"{url}crop/0/{box}?size=50").size for box in range(3)] == [(50, 50)] * 3
    assert fetch(f"{url}crop/0/3").status >= 400


def test_the_cache_forgets_what_was_used_longest_ago():
    cache, made = Cache(4, len), []
    for key in ("aa", "bb", "aa", "cc", "aa", "bb", "too long", "too long", "aa"):
        assert cache.get(key, lambda _, key=key: made.append(key) or key) == key
    assert made == ["aa", "bb", "cc", "bb", "too long", "aa"]


def test_the_cache_makes_a_value_once_for_all_threads():
    cache, made = Cache(4, len), []

    def make(_):
        made.append("value")
        time.sleep(0.05)
        return "value"

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: cache.get("key", make), range(4))) == ["value"] * 4
    assert made == ["value"]


def test_the_findings_filter_has_every_hit(serve):
    inverted = {XMIN: [0.2, 0.9, 0.2]}
    url = serve([record(inverted if seed % 2 else {}, boxes=3, seed=seed) for seed in range(60)])
    rules = {entry["rule"]: entry for entry in findings_of(url)["rules"]}
    assert rules["inverted-box"]["severity"] in ("error", "warning")
    images = document(f"{url}api/items?rule=inverted-box&count=100")["items"]
    assert [item["record"] for item in images] == list(range(1, 60, 2))
    crops = document(f"{url}api/items?view=crops&rule=inverted-box&count=100")["items"]
    assert {(crop["index"], crop["object"]) for crop in crops} == {
        (index, 1) for index in range(1, 60, 2)
    }
    hits = document(f"{url}api/record/59")["findings"]
    assert any(hit["rule"] == "inverted-box" and "0.9" in hit["detail"] for hit in hits)


def test_hits_beyond_the_examples_still_have_their_records(tmp_path, monkeypatch):
    monkeypatch.setattr("fastscan._commands.view._MOST_EXAMPLES", 10)
    records = [
        record(
            {} if seed % 3 else {XMIN: [0.2, 0.9, 0.8], "note": [b"x" * 900 * seed]},
            boxes=3,
            seed=seed,
        )
        for seed in range(120)
    ]
    names = ("train-00000-of-00002", "train-00001-of-00002", "val.record")
    for number, name in enumerate(names):
        write(tmp_path / name, records[40 * number : 40 * number + 40])
    with fastscan.view(tmp_path) as viewer:
        rules = {entry["rule"]: entry for entry in findings_of(viewer.url)["rules"]}
        images = document(f"{viewer.url}api/items?rule=inverted-box&count=200")["items"]
        assert [item["index"] for item in images] == list(range(0, 120, 3))
        for index, is_hit in ((78, True), (79, False)):
            hits = document(f"{viewer.url}api/record/{index}")["findings"]
            assert any(hit["rule"] == "inverted-box" for hit in hits) == is_hit
    assert "Only the first affected box" in rules["inverted-box"]["message"]
    assert "known only for the first 10 records" in rules["inverted-box"]["message"]


def test_every_record_of_a_common_wrong_class_is_marked(tmp_path, monkeypatch):
    monkeypatch.setattr("fastscan._commands.view._MOST_EXAMPLES", 10)
    wrong = {TEXT: [b"cat", b"wolf"]}
    write(
        tmp_path / "a.record", [record({} if seed % 2 else wrong, seed=seed) for seed in range(60)]
    )
    (tmp_path / "label_map.pbtxt").write_text(LABEL_MAP)
    with fastscan.view(tmp_path) as viewer:
        findings_of(viewer.url)
        images = document(f"{viewer.url}api/items?rule=class-not-in-label-map&count=200")["items"]
    assert [item["index"] for item in images] == list(range(0, 60, 2))


def test_the_commands_repeat_the_paths_and_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "my data.record", sound(1))
    with fastscan.view("my data.record", key={"xmin": XMIN}) as viewer:
        about = document(f"{viewer.url}api/dataset")
    assert about["title"] == "my data.record"
    expected = ["fastscan", "fix", "my data.record", "--key", f"xmin={XMIN}", "--without"]
    assert shlex.split(about["commands"]["without"])[:6] == expected


def test_the_check_waits_for_the_page_and_reports_its_failure(serve, monkeypatch):
    began = threading.Event()

    def fail(*_, **__):
        began.set()
        raise fastscan.InputError("the disk is gone")

    monkeypatch.setattr("fastscan._check.runner.examine", fail)
    monkeypatch.setattr(routes, "QUIET_SECONDS", 0)
    url = serve(sound(1))
    document(f"{url}api/dataset")
    assert not began.wait(0.2)
    document(f"{url}api/items")
    assert began.wait(60)
    status = findings_of(url)
    assert status["state"] == "failed" and "the disk is gone" in status["message"]


def test_a_selection_is_downloaded_and_nothing_is_written(serve, tmp_path):
    records = [record({LABEL: [1, 2], TEXT: [b"cat", b"d\xf6g"]}, seed=seed) for seed in range(3)]
    url = serve(records)
    findings_of(url)
    body = json.dumps({"all": True, "items": [[1, 1]]})
    header, *rows = fetch(f"{url}api/selection?view=crops&class=1", body).data.decode().split()
    assert header == "file,record,object"
    assert [row.split(",")[1:] for row in rows] == [["0", "1"], ["2", "1"]]
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [framed(records)]


def test_the_handle_shows_itself_and_frees_its_port(tmp_path):
    path = write(tmp_path / "a.record", sound(1))
    with fastscan.view(path) as viewer:
        assert f'<iframe src="{viewer.url}"' in viewer._repr_html_()
        port = urlsplit(viewer.url).port
        assert f"port {port}" in run("view", path, "--port", port, "--no-browser", status=2).stderr
    viewer.close()
    assert viewer.url not in viewer._repr_html_()
    socket.create_server(("127.0.0.1", port)).close()
    with pytest.raises(fastscan.UsageError, match="port must be"):
        fastscan.view(path, port=65_536)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_the_command_prints_its_url_first_and_ends_on_ctrl_c(tmp_path, flags):
    path = write(tmp_path / "a.record", sound(3))
    with start("view", path, "--no-browser", *flags, text=True) as server:
        try:
            line = server.stdout.readline()
            url = json.loads(line)["url"] if flags else line.strip()
            assert document(f"{url}api/items")["total"] == 3
            # A browser keeps its connections open.
            with socket.create_connection(("127.0.0.1", urlsplit(url).port)):
                server.send_signal(signal.SIGINT)
                output, messages = server.communicate(timeout=60)
        finally:
            server.kill()
    assert (server.returncode, output) == (130, "")
    assert messages.splitlines()[1:] == ["fastscan: interrupted"]


def test_a_compressed_file_is_refused_with_a_command_that_works(tmp_path):
    write_bytes(tmp_path / "a.record.gz", gzip.compress(framed(sound(3))))
    refusal = run("view", "a.record.gz", "--no-browser", status=2, cwd=tmp_path)
    assert not refusal.stdout and "dataset()" not in refusal.stderr
    words = shlex.split(re.search("fastscan (fix .*)", refusal.stderr)[1])
    run(*words, cwd=tmp_path)
    with fastscan.view(tmp_path / words[words.index("--out") + 1]) as viewer:
        assert document(f"{viewer.url}api/dataset")["records"] == 3
