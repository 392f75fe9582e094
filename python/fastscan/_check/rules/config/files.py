"""Rules about label maps and configs."""

from __future__ import annotations

from fastscan._check import needs
from fastscan._check.config.model import Obstacle, Unresolved
from fastscan._check.config.path_parts import has_placeholder
from fastscan._check.context import Context
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, rule, zero_score
from fastscan._check.trainers.causes import Cause
from fastscan._check.trainers.registry import TRAINERS
from fastscan._check.violation import Unchecked, Verdicts, Violation, file_example
from fastscan._formats.labels.items import FORMS, RESERVED_ID
from fastscan._formats.problems import FileProblem
from fastscan._results.check import Example
from fastscan._words import counted, listed, printable, quoted, sentence

_SYNTAX_ERRORS = (
    "a bytes-like object is required, not 'str'",
    "expected bytes, str found",
    "DecodeError: Error parsing message",
    "Expected string but found",
    "String missing ending quote",
    "Expected identifier or number",
    "Couldn't parse integer",
)
_FILE_ERRORS = (
    "UnicodeDecodeError",
    "yaml.composer.ComposerError",
    "yaml.constructor.ConstructorError",
    "yaml.parser.ParserError",
    "yaml.reader.ReaderError",
    "yaml.scanner.ScannerError",
)
_OBSTACLES: dict[Obstacle, str] = {
    "shard-count": "ends in @N, but the trainer does not expand @N into shard names.",
    "folder": "is a folder, but the trainer can open only files.",
    "stars": "matches no file in the trainer, because the trainer treats ** like *, which matches "
    "only one folder level.",
    "some-stars": "matches only some of the files in the trainer, because the trainer treats ** "
    "like *, which matches only one folder level.",
    "home": "starts with ~, but the trainer does not expand ~ to your home folder.",
    "brackets": "contains square brackets, which the trainer treats as a glob character class.",
    "pattern": "is a glob pattern, but the trainer opens it as the name of a single file.",
}


def _at(path: str, line: int | None) -> list[Example]:
    return [file_example(path, f"line {line}" if line else "")]


def _of_problem(
    context: Context, problem: FileProblem, readable: bool, readers: set[str]
) -> Violation:
    """Return the violation for a problem. `readers` are the trainer families that read the file."""
    cause: Cause = "config.rejected" if problem.effect == "crash" else "config.misread"
    reactions = context.reactions(
        cause, lambda trainer: bool(problem.effect) and trainer.family in readers
    )
    return Violation(
        message=printable(f"{problem.where}: {problem.cause}."),
        fix=printable(sentence(problem.fix)),
        count=1,
        unit="file",
        reactions={
            name: reaction._replace(error=problem.trainer_error)
            for name, reaction in reactions.items()
        },
        examples=_at(problem.path, problem.line),
        otherwise="warning" if readable else "error",
    )


@rule(
    "bad-label-map",
    group=Group.CONFIG_FILES,
    finds="The trainer rejects the label map or reads it incorrectly. The map has invalid syntax, "
    "the wrong encoding, no items, an item with id 0, or several ids in one item.",
    why="If a label map does not parse as text, the Object Detection API tries to parse it as "
    "binary, so its error message hides the real cause. If an item repeats a field, the API "
    "silently keeps only the last value.",
    fix="Save the label map as plain UTF-8, with straight quotes and one item for each class. "
    "Number the items from 1, with the same ids as in the records. `fastscan fix "
    "--write-label-map` writes a label map from the records.",
    symptoms=[
        *_SYNTAX_ERRORS,
        "Label map id 0 is reserved for the background label",
        "Label map ids should be >= N",
        "Duplicate keypoint ids are not allowed",
        "Each row of the csv label map file must be in",
        "The label map file is in incorrect format",
        *(Symptom(text, rank=2) for text in _FILE_ERRORS),
        Symptom("invalid literal for int() with base 10", rank=2),
        Symptom("text_format.ParseError", rank=2),
        Symptom("StringIntLabelMap ... has no field named"),
        Symptom("no ground truth examples", rank=1),
        *zero_score(3),
    ],
    needs=[needs.LABEL_MAP],
    requires=needs.A_LABEL_MAP,
    droppable=False,
)
def bad_label_map(context: Context) -> Verdicts:
    for label_map in context.label_maps:
        readers = {
            trainer.family
            for trainer in TRAINERS.values()
            if trainer.label_map_syntax == label_map.syntax
        }
        is_accepted = any(TRAINERS[trainer].family in readers for trainer in context.trainers)
        if label_map.foreign or label_map.syntax == "other":
            every = {trainer.family for trainer in TRAINERS.values()}
            # If no trainer is known, assume that a readable list of names is meant only for
            # fastscan.
            only_for_us = label_map.readable and context.knowledge == "nothing"
            for problem in label_map.problems:
                violation = _of_problem(context, problem, label_map.readable, every)
                if only_for_us and problem.effect == "crash":
                    violation = violation._replace(reactions={}, otherwise="note")
                yield violation._replace(conditional=True)
            continue
        if not is_accepted and label_map.named_by and context.config:
            wanted = TRAINERS[context.trainers[0]].label_map_syntax
            problem = FileProblem(
                path=label_map.path,
                line=None,
                cause=f"{label_map.named_by.where} points to this {label_map.syntax} label map, "
                f"but the trainer reads only {wanted} label maps",
                fix=FORMS[wanted],
                effect="crash",
            )
            yield _of_problem(context, problem, label_map.readable, {context.config.trainer})
        elif context.is_detection and not is_accepted and label_map.syntax != "builtin":
            yield Unchecked(
                f"{context.trainers[0]} does not read {label_map.syntax} label maps, so fastscan "
                "used only the class names from this file",
                partial=True,
            )
        from_zero = (
            context.config
            and TRAINERS[context.trainers[0]].under(context.config).first_class_id < 1
        )
        for problem in label_map.problems:
            if not (from_zero and RESERVED_ID in problem.cause):
                yield _of_problem(context, problem, label_map.readable, readers)


@rule(
    "bad-config",
    group=Group.CONFIG_FILES,
    finds="The trainer rejects a `pipeline.config`, hparams or experiment file, or reads it "
    "incorrectly.",
    why="The trainer stops before the first step, often with an error message that hides the real "
    "cause.",
    fix="Correct the line that the finding names. If the trainer rejects a field that fastscan "
    "accepts, your copy of the Object Detection API is older than the config. Update the API, and "
    "compile its protos again.",
    symptoms=[
        *(Symptom(text, rank=1) for text in _SYNTAX_ERRORS),
        Symptom("Message type ... has no field named", rank=1),
        Symptom("text_format.ParseError", rank=1),
        Symptom("ParseError: N:N", rank=1),
        "Enum type ... has no value named",
        "Enum type ... has no value with number",
        "Couldn't parse float",
        "Invalid octal float",
        'Expected "true" or "false"',
        Symptom("Value out of range: N", rank=1),
        "Message type ... does not have extensions",
        "Extension ... not registered. Did you import the _pb2 module",
        "does not exist for overriding",
        "KeyError: ... The key ... does not exist",
        "Invalid config_str",
        "Unrecognized file_type",
        "input_path should be",
        "ValueError: type: ... valid key!",
        Symptom("The label map file is in incorrect format", rank=1),
        *(Symptom(text, rank=1) for text in _FILE_ERRORS),
        'must end with .yaml or contains "="',
    ],
    needs=[needs.CONFIG],
    requires=needs.A_CONFIG,
    droppable=False,
)
def bad_config(context: Context) -> Verdicts:
    if config := context.config:
        for problem in config.problems:
            yield _of_problem(context, problem, config.readable, {config.trainer})
        if not config.readable:
            yield Unchecked(
                "the config could not be read, so the trainer's defaults were assumed", partial=True
            )


@rule(
    "config-path",
    group=Group.CONFIG_FILES,
    finds="A record path or label map path in the config matches no file, or the trainer cannot "
    "open it. The trainer cannot open a folder, `name@N`, `**` across several folders, or `~`.",
    why="The trainer needs these files to start. A relative path starts from the folder where you "
    "launch training, and configs are often copied from another machine, where the paths are "
    "different.",
    fix="Correct the path. fastscan tries a relative path from the working directory, from the "
    "config's folder, and from the parents of that folder. If the path comes from another "
    "machine, fastscan checks the file in the project whose path has the most similar ending.",
    symptoms=[
        "Tensor conversion requested dtype string for Tensor with dtype float32",
        "Did not find any input files matching the glob pattern",
        "No files matched pattern",
        "does not match any files",
        "is closed and has insufficient elements",
        "NewRandomAccessFile failed to Create/Open",
        "'utf-8' codec can't decode byte",
        "PATH_TO_BE_CONFIGURED",
        Symptom("Is a directory", rank=1),
        Symptom("No such file or directory", rank=1),
    ],
    needs=[needs.CONFIG],
    requires=needs.A_CONFIG,
    droppable=False,
)
def config_path(context: Context) -> Verdicts:
    for unresolved in context.unresolved:
        setting, obstacle = unresolved.setting, unresolved.obstacle
        what, fix = _unopened(unresolved, obstacle) if obstacle else _unmatched(unresolved)
        cause: Cause = "pattern.unmatched" if unresolved.globbed else "file.absent"
        reactions = context.reactions("shard.absent" if obstacle == "some-stars" else cause)
        if obstacle == "folder":
            reactions = {
                name: reaction._replace(error="Is a directory")
                for name, reaction in reactions.items()
            }
        yield Violation(
            message=printable(f"{setting.where}: {setting.name} {quoted(setting.value)} {what}"),
            fix=printable(fix),
            count=1,
            unit="file",
            reactions=reactions,
            examples=_at(setting.path or "", setting.line),
            at_most="error" if unresolved.fatal else "warning",
        )


def _unopened(unresolved: Unresolved, obstacle: Obstacle) -> tuple[str, str]:
    what = _OBSTACLES[obstacle] + (
        " fastscan still checked the files that the path refers to." if unresolved.found else ""
    )
    if unresolved.near:
        return what, f"Change the path to '{unresolved.near[0]}'."
    return what, "List each file of this split, or use patterns that match only those files."


def _unmatched(unresolved: Unresolved) -> tuple[str, str]:
    what = "matches no file."
    # Show the full paths, so that the user can copy them.
    near = [f"'{path}'" for path in unresolved.near]
    if found := unresolved.found:
        return (
            f"{what} fastscan found '{found}' in the project, and checked it instead.",
            f"To train on this machine, change the path to '{found}'.",
        )
    if unresolved.tied:
        what += (
            f" {len(near):,} paths in the project have the same ending, so fastscan could not "
            f"choose one to check: {listed(near)}."
        )
        return what, "Put the correct one of these paths in the config."
    if unresolved.no_validation:
        return (
            f"{what} The project has no validation file.",
            "Create a validation file from the training records with `fastscan fix --val-split`, "
            "and put its path in the config.",
        )
    hint = f"Did you mean {' or '.join(near)}?" if near else ""
    if has_placeholder(unresolved.setting.value):
        return what, f"Replace the placeholder with the real path. {hint}".strip()
    return (
        what,
        hint
        or "Correct the path. A relative path starts from the folder where you launch training.",
    )


@rule(
    "eval-size",
    group=Group.CONFIG_FILES,
    finds="`eval_config.num_examples` differs from the number of evaluation records.",
    why="Older versions of the Object Detection API evaluate exactly that many images, so they "
    "repeat some images or skip some.",
    fix="Set `num_examples` to the number of evaluation records.",
    symptoms=[
        Symptom("Image with id ... already added", rank=1),
        Symptom("with image id ... since it was previously added", rank=1),
    ],
    needs=[needs.CONFIG],
    requires=needs.A_CONFIG,
    droppable=False,
)
def eval_size(context: Context) -> Verdicts:
    stated = context.config.eval_num_examples if context.config else None
    for split in context.of_role("eval")[:1]:
        records = split.summary.records
        if stated and not stated.is_default and 0 != records != stated.value:
            yield Violation(
                message=printable(
                    f"{stated.where}: {stated.name} is {stated.value:,}, but the eval split has "
                    f"{counted(records, 'record')}."
                ),
                fix=f"Set num_examples: {records}.",
                count=1,
                unit="file",
                examples=_at(stated.path or "", stated.line),
                otherwise="note",
            )
