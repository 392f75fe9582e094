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
from fastscan._words import listed, printable, quoted, sentence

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
    "shard-count": "ends in @N, which the trainer does not expand.",
    "folder": "is a folder, and the trainer opens only files.",
    "stars": "matches no file for the trainer, to which ** is one folder, like *.",
    "some-stars": "matches only some of the files for the trainer, to which ** is one folder.",
    "home": "starts with ~, which the trainer does not expand.",
    "brackets": "has brackets, which the trainer takes for a choice of characters.",
    "pattern": "is a pattern, and the trainer opens it as one file's name.",
}


def _at(path: str, line: int | None) -> list[Example]:
    return [file_example(path, f"line {line}" if line else "")]


def _of_problem(
    context: Context, problem: FileProblem, readable: bool, readers: set[str]
) -> Violation:
    """`readers` are the families of trainers that take this kind of file."""
    cause: Cause = "setup.refused" if problem.effect == "crash" else "setup.misread"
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
    finds="A label map that the trainer refuses or misreads: bad syntax or encoding, no items, "
    "id 0, or several ids in one item.",
    why="The Object Detection API retries a map that does not parse as binary, so its error hides "
    "the cause. Of repeated fields in one item it keeps the last, and says nothing.",
    fix="Save it as plain UTF-8, with straight quotes and one item for each class, "
    "numbered from 1 as the records' own ids are. "
    "`fastscan fix --write-label-map` writes one from the records.",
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
        is_taken = any(TRAINERS[trainer].family in readers for trainer in context.trainers)
        if label_map.foreign or label_map.syntax == "other":
            every = {trainer.family for trainer in TRAINERS.values()}
            # Unless a trainer is known, a list that can be read is meant only for this check.
            only_for_us = label_map.readable and context.knowledge == "nothing"
            for problem in label_map.problems:
                violation = _of_problem(context, problem, label_map.readable, every)
                if only_for_us and problem.effect == "crash":
                    violation = violation._replace(reactions={}, otherwise="note")
                yield violation._replace(conditional=True)
            continue
        if not is_taken and label_map.named_by and context.config:
            wanted = TRAINERS[context.trainers[0]].label_map_syntax
            problem = FileProblem(
                path=label_map.path,
                line=None,
                cause=f"{label_map.named_by.where} names this {label_map.syntax} label map, and "
                f"the trainer reads only {wanted}",
                fix=FORMS[wanted],
                effect="crash",
            )
            yield _of_problem(context, problem, label_map.readable, {context.config.trainer})
        elif context.is_detection and not is_taken and label_map.syntax != "builtin":
            yield Unchecked(
                f"{context.trainers[0]} takes no {label_map.syntax} label map, so only its "
                f"names were used",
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
    finds="A `pipeline.config`, hparams or experiment file that the trainer refuses or misreads.",
    why="The trainer stops before the first step, often with a message about something else.",
    fix="Correct the line that the finding names. If the trainer refuses a field that passes "
    "here, its copy of the Object Detection API is older than the config: update it, and compile "
    "its protos again.",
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
    finds="A record pattern or label map in a config that matches no file, or that the trainer "
    "cannot open: a folder, `name@N`, `**` across folders, or `~`.",
    why="Relative paths start from the folder where training is launched, and configs are often "
    "copied from another machine.",
    fix="Correct the path. fastscan looks from the working directory, and from the config's "
    "folder and its parents. For a path from another machine, it checks the file in the project "
    "that ends most like it.",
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
        " The files that it means were checked." if unresolved.found else ""
    )
    if unresolved.near:
        return what, f"Write '{unresolved.near[0]}'."
    return what, "List the files of this split, or patterns that match only them."


def _unmatched(unresolved: Unresolved) -> tuple[str, str]:
    what = "matches no file."
    # In full, so that they can be copied.
    near = [f"'{path}'" for path in unresolved.near]
    if found := unresolved.found:
        return (
            f"{what} The project has '{found}', which was checked in its place.",
            f"To train on this machine, write '{found}'.",
        )
    if unresolved.tied:
        what += f" {len(near):,} in the project end like it, so none was checked: {listed(near)}."
        return what, "Write the one that is meant."
    if unresolved.no_validation:
        return (
            f"{what} The project has no validation file.",
            "Make one from the training records with `fastscan fix --val-split`, and write its "
            "path here.",
        )
    hint = f"Did you mean {' or '.join(near)}?" if near else ""
    if has_placeholder(unresolved.setting.value):
        return what, f"Replace the placeholder with the real path. {hint}".strip()
    return what, hint or "Correct the path. A relative one starts from where training is launched."


@rule(
    "eval-size",
    group=Group.CONFIG_FILES,
    finds="An `eval_config.num_examples` that differs from the number of evaluation records.",
    why="Older revisions of the Object Detection API score just that many images, repeating some "
    "or leaving some out.",
    fix="Set it to the real count.",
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
                    f"{stated.where}: {stated.name} is {stated.value:,}, and the eval split "
                    f"has {records:,}."
                ),
                fix=f"Set num_examples: {records}.",
                count=1,
                unit="file",
                examples=_at(stated.path or "", stated.line),
                otherwise="note",
            )
