"""Label maps in each syntax, and the encodings that people save them in."""

import codecs

import pytest
from fastscan._files.nearby import MOST_BYTES
from fastscan._formats.labels.model import LabelItem
from fastscan._formats.labels.read import read_label_map

TEXTS = {
    "pbtxt": "item {\n  id: 1\n  name: 'cat'\n}\nitem {\n  id: 2\n  name: 'caf\u00e9'\n}\n",
    "csv": "1,cat\n2,caf\u00e9\n",
    "yaml": "1: cat\n2: caf\u00e9\n",
}
CLASSES = [(1, "cat"), (2, "caf\u00e9")]
PETS = [(1, "cat"), (2, "dog")]
CAT = "item { id: 1 name: 'cat' }\n"


def read(text, extension="pbtxt"):
    data = text.encode() if isinstance(text, str) else text
    return read_label_map(data, f"map.{extension}")


def classes(label_map):
    return [(item.id, item.name) for item in label_map.items]


@pytest.mark.parametrize("syntax", TEXTS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_clean_map(syntax, line_end):
    label_map = read(TEXTS[syntax].replace("\n", line_end), syntax)
    assert (label_map.syntax, classes(label_map), label_map.problems) == (syntax, CLASSES, ())
    assert label_map.items[1].line == (7 if syntax == "pbtxt" else 2)


@pytest.mark.parametrize("syntax", TEXTS)
@pytest.mark.parametrize(
    ("encoding", "cause"),
    [
        ("utf-16", "UTF-16"),
        ("utf-8-sig", "byte-order mark"),
    ],
)
def test_other_encodings_are_named_and_read(syntax, encoding, cause):
    label_map = read(TEXTS[syntax].encode(encoding), syntax)
    assert classes(label_map) == CLASSES
    if (syntax, encoding) == ("yaml", "utf-8-sig"):
        assert label_map.problems == ()
    else:
        (problem,) = label_map.problems
        assert cause in problem.cause
        assert problem.effect == "crash"


@pytest.mark.parametrize("syntax", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_a_mark_is_named(syntax, encoding):
    (problem,) = read(TEXTS[syntax].encode(encoding), syntax).problems
    assert ("UTF-16" in problem.cause, problem.effect) == (True, "crash")


@pytest.mark.parametrize(
    ("name", "encoding"), [("\u732b", "shift_jis"), ("caf\u00e9", "cp1252"), ("cat", "utf-32")]
)
def test_a_name_in_an_undeclared_encoding_is_not_guessed(name, encoding):
    label_map = read(CAT.replace("cat", name).encode(encoding))
    assert (label_map.readable, label_map.items) == (False, ())
    assert "save the file as UTF-8" in label_map.problems[-1].fix
    assert label_map.problems[-1].effect == "crash"


def test_another_encoding_in_a_comment_costs_no_class():
    label_map = read(f"# caf\u00e9\n{CAT}".encode("cp1252"))
    assert [item.name for item in label_map.items] == ["cat"]
    assert [problem.cause for problem in label_map.problems] == ["byte 0xe9 is not UTF-8"]


@pytest.mark.parametrize("syntax", TEXTS)
def test_content_decides_when_the_extension_does_not(syntax):
    label_map = read(TEXTS[syntax], "txt")
    assert (label_map.syntax, classes(label_map)) == (syntax, CLASSES)
    assert [problem.fix for problem in label_map.problems] == ["rename the file"] * (
        syntax != "pbtxt"
    )


@pytest.mark.parametrize(
    ("extension", "text", "expected", "line", "effect", "cause"),
    [
        ("pbtxt", CAT + "item { id: 2 name: 'dog'", PETS, 2, "crash", "never closed"),
        ("pbtxt", CAT + "item { id: 2 name: 'dog' size: 1 }", PETS, 2, "crash", "no field 'size'"),
        ("pbtxt", "item {id: 1 name: cat} item {id: 2 name: dog}", PETS, 1, "crash", "1 more"),
        ("pbtxt", "item { id: 0 name: 'cat' }", [(0, "cat")], 1, "crash", "background"),
        ("pbtxt", "item { name: 'cat' }", [(0, "cat")], 1, "crash", "id 0 or no id"),
        ("pbtxt", "item { id: -1 name: 'cat' }", [(-1, "cat")], 1, "crash", "negative"),
        ("pbtxt", "item {id: 1 name: 'a'\nid: 2 name: 'b'}", [(2, "b")], 2, "silent", "2 ids"),
        ("pbtxt", "item {id: 1 name: 'a' name: 'b'}", [(1, "b")], 1, "silent", "2 names"),
        ("pbtxt", CAT + "item {id: 2 name: 'cat'}", [(1, "cat"), (2, "cat")], 2, "silent", "id 2"),
        ("pbtxt", CAT + "item {id: 1 name: 'dog'}", [(1, "cat"), (1, "dog")], 2, None, "id 1"),
        ("pbtxt", "item { id: 1 name: 'cat ' }", [(1, "cat ")], 1, None, "space"),
        ("pbtxt", "item { id: 1 }", [(1, "")], 1, None, "no name"),
        ("pbtxt", "item {id:1 name:'a' keypoints {} keypoints {}}", [(1, "a")], 1, "crash", "two"),
        ("csv", "id,name\n1,cat\n2,dog\n", PETS, 1, "crash", "header"),
        ("csv", "1;cat\n2;dog\n", PETS, 1, "crash", "semicolons"),
        ("csv", "1\tcat\n2\tdog\n", PETS, 1, "crash", "tabs"),
        ("csv", "1,cat\n2,dog\n\n", PETS, 3, "crash", "blank"),
        ("csv", "1,cat,\n2,dog,\n", PETS, 1, "crash", "empty column"),
        ("csv", "cat,1\ndog,2\n", PETS, 1, "crash", "name,id"),
        ("csv", "# pets\n1,cat\n2,dog\n", PETS, 1, "crash", "comment"),
        ("csv", "1,cat\r2,dog\r", PETS, 1, "crash", "carriage return"),
        ("csv", "1, cat\n", [(1, "cat")], 1, "silent", "space"),
        ("csv", "1,'cat'\n", [(1, "'cat'")], 1, "silent", "quotes"),
        ("csv", "0,cat\n", [(0, "cat")], 1, "silent", "background"),
        ("yaml", "cat: 1\ndog: 2\n", PETS, 1, "silent", "maps names to ids"),
        ("yaml", "1: cat\n'2': dog\n", PETS, 2, "silent", "is a string"),
        ("yaml", "1: cat\n2: cow\n2: dog\n", PETS, 3, "silent", "line 2"),
        ("yaml", "1: cat\n2:\tdog\n", PETS, 2, "crash", "tab"),
        ("yaml", "1: cat\n2:\u00a0dog\n", PETS, 2, "crash", "non-breaking"),
        ("yaml", "1: cat\n2: \u201cdog\u201d\n", PETS, 2, "silent", "curly"),
        ("yaml", "1: no\n", [(1, "False")], 1, None, "False"),
        ("yml", "1: cat\n2: dog\n", PETS, None, "crash", ".yaml"),
    ],
)
def test_a_flawed_map_that_is_still_read(extension, text, expected, line, effect, cause):
    label_map = read(text, extension)
    (problem,) = label_map.problems
    assert (classes(label_map), problem.line, problem.effect) == (expected, line, effect)
    assert cause in problem.cause


@pytest.mark.parametrize(
    ("extension", "text", "line", "cause"),
    [
        ("pbtxt", "", None, "no items"),
        ("pbtxt", "# only this\n", None, "no items"),
        ("pbtxt", "1,cat\n", 1, "table"),
        ("pbtxt", "label { name: 'cat' }", 1, "no field 'label'"),
        ("pbtxt", "item { Id: 1 name: 'cat' }", 1, "no field 'Id'"),
        ("pbtxt", "item { id: one name: 'cat' }", 1, "not a 32-bit integer"),
        ("pbtxt", "item { id: 2 name: 'dog'\n" + CAT, 2, "before the previous block is closed"),
        ("pbtxt", CAT + "}", 2, "no matching opening brace"),
        ("pbtxt", CAT + "item { name: 'dog }", 2, "closing quote"),
        ("pbtxt", "{\\rtf1\\ansi item}", 1, "RTF"),
        ("pbtxt", "version https://git-lfs.github.com/spec/v1\n", 1, "LFS"),
        ("pbtxt", b"\n\x07\n\x03cat\x10\x01", None, "binary protobuf"),
        ("csv", b"PK\x03\x04\x14\x00\x00\x00", None, "binary"),
        ("csv", "1,cat\n2,big,dog\n", 2, "3 columns"),
        ("csv", "1.5,cat\n2,dog\n", 1, "not an integer"),
        ("csv", "#N/A,cat\n2,dog\n", 1, "not an integer"),
        ("csv", CAT, 1, "item blocks"),
        ("yaml", "pets: [cat]\n", 1, "not a class id"),
        ("yaml", "1: cat\n2: [dog\n", 3, "not valid YAML"),
    ],
)
def test_a_map_whose_meaning_is_not_plain(extension, text, line, cause):
    label_map = read(text, extension)
    assert (label_map.readable, label_map.items) == (False, ())
    assert any(cause in problem.cause and problem.line == line for problem in label_map.problems)


def test_every_field_of_an_item():
    label_map = read(
        "item { id: 0 display_name: 'background' }\n"
        "item { id: 0x2 name: '/m/1' display_name: 'person' frequency: RARE instance_count: 9\n"
        "  keypoints { id: 0 label: 'nose' } keypoints { id: 1 } ancestor_ids: [1, 3] }"
    )
    assert label_map.problems == ()
    assert label_map.items[1] == LabelItem(
        id=2, name="/m/1", display_name="person", line=2, keypoint_ids=(0, 1)
    )


def test_text_takes_the_larger_id_of_name_and_display_name():
    label_map = read(
        "item { id: 3 name: 'a' display_name: 'b' } item { id: 2 name: 'b' display_name: 'c' }"
    )
    assert label_map.ids_by_text() == {"a": 3, "b": 3, "c": 2}


def test_empty_text_is_the_last_item_without_a_display_name():
    label_map = read("item { id: 5 name: 'a' }" + CAT + "item { id: 9 display_name: 'z' name:'y' }")
    assert label_map.ids_by_text()[""] == 1
    assert "" not in read("1,cat\n", "csv").ids_by_text()


def test_escapes_that_are_not_utf8_keep_their_bytes():
    label_map = read(r"item { id: 1 name: 'caf\351' }")
    assert label_map.items[0].name.encode(errors="surrogateescape") == b"caf\xe9"
    assert label_map.problems[0].effect == "crash"


def test_a_syntax_error_shows_as_the_loaders_binary_retry():
    (problem,) = read(codecs.BOM_UTF8 + CAT.encode()).problems
    assert problem.trainer_error == "TypeError: expected bytes, str found"
    assert problem.where == "map.pbtxt line 1"


def test_size_is_limited():
    padded = CAT.encode().ljust(MOST_BYTES)
    assert read(padded).problems == ()
    assert "16 MiB" in read(padded + b" ").problems[0].cause
