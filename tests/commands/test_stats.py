"""Statistics against TensorFlow's, on files that TensorFlow wrote."""

import gzip
import pickle
from collections import Counter

import fastscan
import numpy as np
import pytest
from fastscan._scan.scanner import Scanner
from fastscan._scan.stats import build_stats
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
    flowing,
    framed,
    picture,
    record,
    run,
    run_json,
    sound,
    write,
    write_bytes,
)


@pytest.fixture(scope="module")
def written(tf, tmp_path_factory):
    """One random dataset, in each compression."""
    rng, payloads = np.random.default_rng(5), []
    for number in range(120):
        count, size = int(rng.geometric(0.2)) - 1, tuple(rng.choice([40, 150, 333], 2).tolist())
        low = rng.random((2, count)) * 0.5
        high = low + 0.01 + rng.random((2, count)) * 0.49
        labels = rng.integers(1, 6, count).tolist()
        masks = [
            encode((rng.random(size[::-1]) < rng.choice([0, 0.001])).astype(np.uint8))
            for _ in labels
        ]
        message = tf.train.Example()
        lists = message.features.feature
        for key, values in zip((XMIN, YMIN, XMAX, YMAX), (*low, *high), strict=True):
            lists[key].float_list.value.extend(values)
        lists[LABEL].int64_list.value.extend(labels)
        lists[TEXT].bytes_list.value.extend(b"c%d" % label for label in labels)
        lists[MASK].bytes_list.value.extend(masks)
        lists[IMAGE].bytes_list.value.append(
            picture(number, "PNG" if number % 7 == 0 else "JPEG", size=size)
        )
        lists["image/filename"].bytes_list.value.append(b"%d.jpg" % number)
        payloads.append(message.SerializeToString())
    paths = {kind: tmp_path_factory.mktemp("written") / "a.record" for kind in ("", "GZIP", "ZLIB")}
    for kind, path in paths.items():
        with tf.io.TFRecordWriter(str(path), kind) as writer:
            for payload in payloads:
                writer.write(payload)
    return paths


def test_statistics_equal_tensorflows(written, tf):
    spec = {key: tf.io.RaggedFeature(tf.float32) for key in (XMIN, YMIN, XMAX, YMAX)}
    spec |= {key: tf.io.RaggedFeature(tf.string) for key in (TEXT, MASK, IMAGE)}
    spec[LABEL] = tf.io.RaggedFeature(tf.int64)
    per_image, lengths, areas, aspects, centres = [], [], [], [], []
    boxes, images, pixels, sizes, mask_areas = Counter(), Counter(), Counter(), Counter(), []
    for payload in tf.data.TFRecordDataset(str(written[""])):
        row = {
            key: value.numpy() for key, value in tf.io.parse_single_example(payload, spec).items()
        }
        height, width, _ = tf.io.decode_image(row[IMAGE][0]).shape
        classes = list(zip(row[LABEL].tolist(), (text.decode() for text in row[TEXT]), strict=True))
        wide, high = (row[XMAX] - row[XMIN]) * width, (row[YMAX] - row[YMIN]) * height
        per_image.append(len(classes))
        lengths.append(len(payload.numpy()))
        sizes[width, height] += 1
        boxes.update(classes)
        images.update(set(classes))
        areas += list(wide * high)
        aspects += list(wide / high)
        centres += zip((row[YMIN] + row[YMAX]) / 2, (row[XMIN] + row[XMAX]) / 2, strict=True)
        for pair, data in zip(classes, row[MASK], strict=True):
            mask_areas.append(int(tf.math.count_nonzero(tf.io.decode_png(data, channels=1))))
            pixels[pair] += mask_areas[-1]

    stats = fastscan.stats(written[""])
    assert (stats.records, stats.bytes, stats.layout) == (120, written[""].stat().st_size, "od-api")
    assert stats.boxes.per_image.counts == Counter(per_image)
    assert stats.boxes.per_image.mean == np.mean(per_image)
    for rank, value in stats.boxes.per_image.percentiles.items():
        assert value == np.percentile(per_image, rank, method="inverted_cdf")
    assert stats.boxes.most_crowded[0].name == f"{np.argmax(per_image)}.jpg"
    assert [it.bytes for it in stats.record_sizes.largest] == sorted(lengths)[:-11:-1]
    assert stats.record_sizes.largest[0].record == np.argmax(lengths)
    assert {
        (it.id, it.text): (it.boxes, it.images, it.foreground_pixels) for it in stats.classes
    } == {pair: (boxes[pair], images[pair], pixels[pair]) for pair in boxes}
    assert {(it.width, it.height): it.count for it in stats.images.sizes} == sizes
    assert stats.images.formats == {"jpeg": 102, "png": 18}
    assert list(stats.boxes.coco_sizes.values()) == [
        *np.histogram(areas, [0, 32**2, 96**2, 1e9])[0],
        0,
    ]
    assert stats.boxes.centres == tuple(
        map(tuple, np.histogramdd(np.array(centres), 10, [(0, 1)] * 2)[0])
    )
    assert (stats.masks.foreground_pixels, stats.masks.empty) == (
        sum(mask_areas),
        mask_areas.count(0),
    )
    for bins, values in (
        (stats.boxes.size_histogram, np.sqrt(areas)),
        (stats.boxes.aspect_histogram, aspects),
        (stats.masks.area_histogram, mask_areas),
        (stats.record_sizes.histogram, lengths),
    ):
        assert sum(it.count for it in bins) == len(values)
        assert [it.count for it in bins] == [
            sum(it.low <= v < (it.high or 1e9) for v in values) for it in bins
        ]


def figures(path, **options):
    scanner = Scanner(**options)
    document = build_stats(
        scanner, scanner.scan(scanner.finder.find(path), statistics=True), None
    ).to_dict()
    return repr(document | {"bytes": None, "files": None}).replace(str(path), "")


@pytest.mark.parametrize("kind", ["", "GZIP", "ZLIB"])
@pytest.mark.parametrize(("threads", "split"), [(1, 1000), (2, 77_777), (7, 20_000), (3, None)])
def test_one_answer_for_any_threads_split_and_compression(written, kind, threads, split):
    assert figures(written[kind], threads=threads, split=split) == figures(written[""], threads=1)
    assert fastscan.count(written[kind]).files[0].compression == (kind.lower() or "none")


def test_fast_gives_the_same_figures_and_says_what_it_skipped(written, tmp_path):
    verified, fast = (fastscan.stats(written[""], fast=fast).to_dict() for fast in (False, True))
    assert fast == verified | {"checksums_verified": False}
    data = bytearray(framed([record({IMAGE: [picture(size=(400, 400))]})] * 3))
    data[len(data) // 2] ^= 1
    path = write_bytes(tmp_path / "a.record", data)
    assert (fastscan.count(path).records, fastscan.count(path, fast=True).records) == (2, 3)
    assert "not verified" in run("stats", path, "--fast", status=0).stdout
    assert "not verified" in run("count", path, "--fast", status=0).stderr
    run("count", write_bytes(path, data[:-9]), "--fast", status=1)


def test_damage_at_every_offset_is_where_tensorflow_stops(tf, tmp_path):
    whole, path = framed([b"\x12\x01a", b"", b"\x12\x03abc"]), tmp_path / "a.record"
    for at in range(len(whole)):
        for data in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
            (file,) = fastscan.count(write_bytes(path, data)).files
            delivered, error = 0, None
            try:
                for _ in tf.compat.v1.io.tf_record_iterator(str(path)):
                    delivered += 1
            except tf.errors.DataLossError as failure:
                error = failure.message
            assert file.tensorflow_records == delivered
            assert bool(file.damage) == (data not in (b"", whole[:19], whole[:35]))
            predicted = file.damage[0].tensorflow_error if file.damage else None
            assert predicted == error if error is None else error.startswith(predicted)


def test_damage_is_reported_with_its_place_and_the_rest_is_counted(tmp_path):
    first, data = len(framed(sound(1))), bytearray(framed(sound(3)))
    data[first + 50] ^= 1
    path = write_bytes(tmp_path / "a.record", data)
    document = run_json("stats", path, status=1)
    (damage,) = document["files"][0]["damage"]
    assert (document["records"], document["boxes"]["total"]) == (2, 4)
    assert (damage["kind"], damage["record"], damage["offset"]) == ("corrupt-payload", 1, first)
    assert f"record 1, offset {first}: corrupt-payload" in flowing(
        run("stats", path, status=1).stdout
    )
    assert run("count", path, status=1).stdout == "2\n"


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (
            b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n",
            "Git LFS pointer",
        ),
        (b"\n<!DOCTYPE html><html><body>quota exceeded", "HTML"),
        (b"PK\x03\x04\x14\0\0\0" + bytes(range(99)), "ZIP"),
        (b"filename,width,height\n", "text"),
        (b"hello", "text"),
        (b"x^ looks like zlib, but is text", "text"),
        (LABEL_MAP.encode(), "label map"),
        (gzip.compress(b"filename,width,height\n", mtime=0), "text"),
        (bytes(range(7, 200)), "unknown kind"),
    ],
)
def test_other_files_are_named(content, name, tmp_path):
    (damage,) = fastscan.stats(write_bytes(tmp_path / "a.record", content)).files[0].damage
    assert damage.kind == "not-tfrecord"
    assert name in damage.message


def test_a_label_map_names_ids_and_the_classes_that_never_occur(tmp_path):
    path = write(tmp_path / "a.record", [record({TEXT: None})])
    label_map = write_bytes(tmp_path / "map.pbtxt", LABEL_MAP)
    stats = fastscan.stats(tmp_path, label_map=label_map)
    assert [(it.id, it.text, it.name) for it in stats.classes] == [(1, None, "Cat")]
    assert [(it.id, it.name) for it in stats.unused_classes] == [(2, "dog")]
    assert (
        "line 1"
        in run("stats", path, "--label-map", write_bytes(label_map, "item { ]"), status=2).stderr
    )


def test_records_without_detection_keys_are_counted_with_their_keys(tmp_path):
    path = write(tmp_path / "a.record", [{"fare": [1.5], "tips": [2]}, {"fare": [2.5]}, b"\xff"])
    stats = fastscan.stats(path)
    assert (stats.records, stats.layout, stats.images.total) == (3, None, 0)
    assert stats.other_records == {"other-keys": 2, "unparsable": 1}
    assert stats.other_keys == {"fare": 2, "tips": 1}
    shown = " ".join(run("stats", path, status=0).stdout.split())
    assert "fare float in 2 records (67%)" in shown
    assert "tips int64 in 1 record (33%)" in shown


def test_the_default_view_fits_a_screen_and_all_shows_the_rest(tmp_path):
    records = [
        record({LABEL: [n] * n, TEXT: [b"class %d" % n] * n}, boxes=n, seed=n) for n in range(1, 60)
    ]
    write(tmp_path / "a.record", records)
    write(tmp_path / "b.record", [])
    lines = run("stats", tmp_path, status=0).stdout.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    assert "1,770 in 59 classes" in "".join(lines)
    everything = run("stats", tmp_path, "--all", status=0).stdout
    assert all(
        text in everything for text in ("class 1 (1)", "b.record", "Box centres", "Largest records")
    )


def test_results_are_frozen_and_mirror_the_json(written):
    stats = fastscan.stats([written[""]], threads=2)
    assert stats.to_dict() == run_json("stats", written[""], status=0)
    assert pickle.loads(pickle.dumps(stats)) == stats
    assert len(repr(stats)) < 100
    with pytest.raises(AttributeError):
        stats.records = 0


def test_what_is_said_of_compression_holds_for_every_file(tmp_path):
    packed = bytearray(gzip.compress(framed(sound(3))))
    packed[-6] ^= 1
    write_bytes(tmp_path / "a.record.gz", bytes(packed))
    write(tmp_path / "b.record", sound(1))
    printed = flowing(run("stats", tmp_path, status=1).stdout)
    assert "partly gzip" in printed
    assert "TensorFlow reads at most 3 of the intact records" in printed
