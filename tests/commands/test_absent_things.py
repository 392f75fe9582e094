"""Asking for a record, name, class or key that does not exist gets a list of what does."""

import gzip
import pickle
import warnings

import fastscan
import pytest
from fastscan import Location
from fastscan._scan import records
from support import LABEL, TEXT, XMIN, framed, record, run, sound, write, write_bytes


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def notes(*arguments):
    return run("show", *arguments, status=0).stderr.splitlines()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_record_past_the_end(pack, tmp_path):
    path = write_bytes(tmp_path / "a.record", pack(framed(sound(3))))
    count = "The file has 3 records. Records are numbered from 0, so the last one is 2."
    assert notes(path, "--record", 3) == ["No record in the file matches --record 3.", count]
    assert notes(path, "--record", "1,7") == ["No record matches --record 7.", count]
    assert notes(path, "--record", "1-7") == []
    for location in (Location(path=path, record=3), Location(path=path, record=3, offset=10**7)):
        with pytest.raises(fastscan.InputError, match=count):
            fastscan.record_at(location)


def test_the_records_of_each_file_are_counted(tmp_path):
    paths = [write(tmp_path / f"{n}.record", sound(n)).name for n in range(1, 8)]
    assert notes(*paths[:2], "--record", 9)[-1] == (
        "Records are numbered from 0 in each file: "
        "1.record has 1 record and 2.record has 2 records."
    )
    assert notes(*paths, "--record", 9)[-1].endswith("the other 3 files have at most 7 each.")
    with pytest.raises(fastscan.InputError, match=r"no record 9\. The file has 2 records"):
        fastscan.dataset(paths).index_of("2.record", 9)


@pytest.mark.parametrize("flags", [("--record", 9), ("--name", "x"), ("--class", "x")])
def test_a_pipe_is_not_read_again(flags):
    done = run("show", "-", *flags, input=framed(sound(3)), encoding=None, status=0)
    assert b"The " not in done.stderr


def test_an_absent_name(tmp_path):
    path = write(tmp_path / "a.record", sound(5))
    assert notes(path, "--name", "img_4.png")[1:] == [
        "The first names are 'img_0.jpg', 'img_1.jpg' and 'img_2.jpg'.",
        "Did you mean 'img_4.jpg'?",
    ]
    path = write(tmp_path / "b.record", [{"n": [1]}])
    assert "no file name and no source id" in notes(path, "--name", "x")[-1]


def test_an_absent_class(tmp_path):
    path = write(tmp_path / "a.record", [record({TEXT: [b"cat", b"horse"], LABEL: [1, 2]})])
    assert notes(path, "--class", "x,hors")[1:] == [
        "The classes are 'cat' (id 1) and 'horse' (id 2).",
        "Did you mean 'horse'?",
    ]
    assert len(notes(path, "--class", "cat", "--record", 5)) == 1
    path = write(tmp_path / "b.record", [{"n": [1]}])
    assert notes(path, "--class", "x")[-1] == "No box or image in these records has a class."


@pytest.mark.parametrize("command", ["stats", "check", "show"])
def test_an_absent_key_on_the_command_line(command, tmp_path):
    path = write(tmp_path / "a.record", sound(3))
    done = run(command, path, "--key", "xmin=bbox/xmin", status=int(command == "check"))
    said = " ".join(done.stderr.split())
    expected = f"none of the first 3 records has the key 'bbox/xmin'; did you mean '{XMIN}'?"
    assert said.count(expected) == 1
    assert "--key" not in run(command, path, "--key", f"xmin={XMIN}", status=0).stderr


def test_records_warns_of_an_absent_key_and_reads_on(tmp_path, monkeypatch):
    path = write(tmp_path / "a.record", [{"fare": [1]}, {"fare": [2]}, {"tip": [3]}])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert len(list(fastscan.records(path, keys=["tip", "f*"]))) == 3
    with pytest.warns(UserWarning, match="the key 'x'; the keys are 'fare' and 'tip'") as caught:
        assert list(map(dict, fastscan.records(path, keys="x"))) == [{}] * 3
    assert [it.filename for it in caught] == [__file__]
    monkeypatch.setattr(records, "SAMPLE_RECORDS", 2)
    with pytest.warns(UserWarning, match="none of the first 2 records has the key 'tip'"):
        assert list(fastscan.records(path, keys="tip"))[2]["tip"] == [3]


def test_an_absent_key_of_a_record_names_the_keys_that_exist(tmp_path):
    (found,) = fastscan.records(write(tmp_path / "a.record", [{"box/xmin": [1], "size": [2]}]))
    for key, hint in {"xmin": "did you mean 'box/xmin'", "q": "'box/xmin' and 'size'"}.items():
        with pytest.raises(
            KeyError, match=f"record 0 of .*a.record has no key '{key}'.*{hint}"
        ) as error:
            found[key]
        assert pickle.loads(pickle.dumps(error.value)).args == (key,)
    assert found.get("q") is None
