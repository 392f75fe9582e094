"""Keeps workloads on disk, and writes those that are missing or out of date."""

import gzip
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from workloads.recipes import GZIPPED, RECIPES, VERSION
from workloads.truth import Truth

ROOT = Path(__file__).resolve().parent.parent / ".workloads"
MANIFEST = "truth.json"
NAMES = [*RECIPES, *GZIPPED]
MIN_RECORDS = 6
SPARE_DISK = 2 << 30


class DiskShortError(Exception):
    pass


@dataclass(frozen=True)
class Workload:
    name: str
    path: Path
    """A record file, or a directory that holds only record files."""
    masks: str
    truth: Truth

    @property
    def files(self) -> list[Path]:
        return sorted(self.path.iterdir()) if self.path.is_dir() else [self.path]

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files)


def load(name: str, scale: float = 1) -> Workload:
    """The workload with `scale` times its usual number of records."""
    folder = (ROOT if scale == 1 else ROOT / f"scale-{scale:g}") / name
    if not _is_current(folder):
        with scratch() as temporary:
            draft = temporary / name
            draft.mkdir()
            _save_manifest(_generate(name, scale, draft), draft)
            shutil.rmtree(folder, ignore_errors=True)
            folder.parent.mkdir(exist_ok=True)
            draft.rename(folder)
    saved = _manifest(folder)
    return Workload(name, folder / saved["path"], saved["masks"], Truth(**saved["truth"]))


@contextmanager
def scratch(needed_bytes: int = 0) -> Iterator[Path]:
    """A temporary directory on the workloads' own disk; the system's may be held in memory."""
    ROOT.mkdir(exist_ok=True)
    free, needed = shutil.disk_usage(ROOT).free, needed_bytes + SPARE_DISK
    if free < needed:
        raise DiskShortError(f"needs {needed / 1e9:.1f} GB of disk; {free / 1e9:.1f} GB is free")
    with tempfile.TemporaryDirectory(prefix="partial-", dir=ROOT) as folder:
        yield Path(folder)


@contextmanager
def tenfold(workload: Workload) -> Iterator[Workload]:
    """Each file ten times over, which is valid for gzip too. Too large to keep afterwards."""
    with scratch(10 * workload.size) as folder:
        for file in workload.files:
            with (folder / file.name).open("wb") as copy:
                for _ in range(10):
                    with file.open("rb") as original:
                        shutil.copyfileobj(original, copy, 1 << 20)
        path = folder if workload.path.is_dir() else folder / workload.path.name
        yield Workload(f"{workload.name}_x10", path, workload.masks, workload.truth.repeated(10))


def _generate(name: str, scale: float, folder: Path) -> Workload:
    if name in GZIPPED:
        plain = load(GZIPPED[name], scale)
        is_sharded = plain.path.is_dir()
        parent = folder / "records" if is_sharded else folder
        parent.mkdir(exist_ok=True)
        for file in plain.files:
            path = parent / f"{file.name}.gz"
            # Level 6 is TensorFlow's; a fixed mtime keeps the bytes reproducible.
            with file.open("rb") as source, gzip.GzipFile(path, "wb", 6, mtime=0) as packed:
                shutil.copyfileobj(source, packed, 1 << 20)
        return replace(plain, name=name, path=parent if is_sharded else path)

    recipe = RECIPES[name]
    records = max(MIN_RECORDS, round(recipe.records * scale))
    count = min(recipe.files, records)
    if count == 1:
        path = folder / f"{name}.record"
        files = [path]
    else:
        path = folder / "records"
        path.mkdir()
        files = [path / f"{name}-{index:05}-of-{count:05}.record" for index in range(count)]
    truth = recipe.draw(np.random.default_rng(0), records).write(files)
    return Workload(name, path, recipe.masks, truth)


def _save_manifest(workload: Workload, folder: Path) -> None:
    manifest = asdict(workload) | {"path": workload.path.name, "version": VERSION}
    (folder / MANIFEST).write_text(json.dumps(manifest))


def _manifest(folder: Path) -> dict:
    return json.loads((folder / MANIFEST).read_text())


def _is_current(folder: Path) -> bool:
    if not (folder / MANIFEST).exists():
        return False
    saved = _manifest(folder)
    return saved["version"] == VERSION and (folder / saved["path"]).exists()
