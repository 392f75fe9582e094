"""Holds the table of a pipeline.config's fields, and our verdicts, to the real parser."""

import re
from itertools import permutations

import pytest
from descriptors import PACKAGE, described, descriptor, installed_files
from fastscan._check.trainers.configs import read_config
from fastscan._check.trainers.od_api.protos import PIPELINE, SCHEMAS
from fastscan._check.trainers.od_api.revisions import ADDED
from fastscan._commands.explain.match import matches
from fastscan._formats.labels.pbtxt_form import LABEL_MAP
from fastscan._formats.proto.types import Schema
from field_table import TABLE, table_text
from google.protobuf import message_factory, text_format
from whole_configs import WHOLE_CONFIGS, misspellings

FILES = installed_files()
REAL = descriptor(FILES)
Pipeline = message_factory.GetMessageClass(REAL)

VALUES = [
    *(f": {it}" for it in ("1", "3", "-1", "0.5", "1e3", "09", "3000000000", "5000000000")),
    *(f": {it}" for it in ("true", "TRUE", "word", '"1"', "[1, 1]", "[]", "[{}]")),
    " {}",
    " 1",
]


def shortest_paths():
    """Each real message, with the fields that lead to it."""
    paths = {REAL: ()}
    for message in (queue := [REAL]):
        for field in message.fields:
            if field.message_type and field.message_type not in paths:
                paths[field.message_type] = (*paths[message], field.name)
                queue.append(field.message_type)
    return paths


PATHS = shortest_paths()


def nested(path, inner):
    return "".join(f"{name} {{\n" for name in path) + inner + "\n}" * len(path)


def refusal(text):
    try:
        text_format.Merge(text, Pipeline())
    except text_format.ParseError as error:
        return error
    return None


def read(text):
    return read_config(text.encode(), "pipeline.config")


def crashes(text):
    return [problem for problem in read(text).problems if problem.effect == "crash"]


def says(problem, error):
    """Whether the real message has the parts that we quote, in their order."""
    parts = problem.trainer_error.partition("ParseError")[2].lstrip(": ").split("...")
    return re.search(".*".join(map(re.escape, parts)), str(error))


def test_the_table_is_what_the_descriptors_give():
    assert TABLE.read_text() == table_text(), "run tests/trainers/field_table.py"


@pytest.mark.parametrize(
    ("schema", "name"), [(PIPELINE, "TrainEvalPipelineConfig"), (LABEL_MAP, "StringIntLabelMap")]
)
def test_our_schemas_are_the_real_descriptors(schema, name):
    real = described(descriptor(FILES, name))
    pairs = [(schema, name)]
    for ours, message in pairs:
        assert ours.fields.keys() - real[message].keys() == ADDED.get(message, {}).keys()
        for field, (kind, repeated, oneof) in real[message].items():
            assert (field in ours.repeated, ours.oneofs.get(field, "")) == (repeated, oneof)
            if isinstance(ours.fields[field], Schema):
                pairs.append((ours.fields[field], kind))
            else:
                assert ours.fields[field] == (kind if isinstance(kind, str) else tuple(kind))
    assert {message for _, message in pairs} == real.keys()


def test_each_field_refuses_the_values_that_the_parser_refuses():
    errors = {}
    for message, path in PATHS.items():
        for field in message.fields:
            names = field.enum_type.values_by_name if field.enum_type else ()
            for value in [*VALUES, *(f": {name}" for name in names)]:
                # The parser takes a file that sets nothing, and we do not.
                text = "eval_config {} " + nested(path, field.name + value)
                error, found = refusal(text), crashes(text)
                assert bool(found) == bool(error), text
                if error:
                    assert found[0].line == len(path) + 1, text
                    assert any(says(problem, error) for problem in found), (text, error, found)
                    errors[field.type, field.is_repeated, value] = error
    assert len(errors) > 100
    for error in errors.values():
        logged = f"google.protobuf.text_format.ParseError: {error}"
        assert "bad-config" in {match.rule for match in matches(logged)}, logged


def test_of_two_members_of_a_oneof_we_keep_the_one_that_the_parser_keeps():
    oneofs = [(oneof, path) for message, path in PATHS.items() for oneof in message.oneofs]
    assert len(oneofs) > 15
    for oneof, path in oneofs:
        for pair in permutations(oneof.fields, 2):
            values = [
                "{}" if it.message_type else '"a"' if it.type == it.TYPE_STRING else "1"
                for it in pair
            ]
            text = nested(path, f"{pair[0].name}: {values[0]} {pair[1].name}: {values[1]}")
            config = read(text)
            real, ours = text_format.Merge(text, Pipeline()), config.pipeline
            for name in path:
                is_list = real.DESCRIPTOR.fields_by_name[name].is_repeated
                real = getattr(real, name)[0] if is_list else getattr(real, name)
                ours = ours.child(name)
            kept = real.WhichOneof(oneof.name)
            assert [entry.name for entry in ours.entries] == [kept]
            (problem,) = config.problems
            assert problem.effect is None
            assert f"only {kept} is used" in problem.cause


def test_the_installed_revision_refuses_just_the_fields_that_we_say():
    dated = [
        (nested(path, f"{name}: 1"), it)
        for message, path in PATHS.items()
        for name, it in SCHEMAS[message.full_name.removeprefix(PACKAGE)].dated.items()
    ]
    assert dated
    for text, it in dated:
        assert bool(refusal(text)) == ("rejected by the 2022 version" in it.refusal)
        assert not crashes(text)


@pytest.mark.parametrize("path", WHOLE_CONFIGS, ids=lambda path: path.stem)
def test_a_misspelt_field_gets_the_parsers_line_and_message(path):
    assert refusal(path.read_text()) is None
    for text, *_ in misspellings(path.read_text()):
        (problem,), error = crashes(text), refusal(text)
        assert problem.line == error.GetLine()
        assert says(problem, error)
