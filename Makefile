# Each target sets up what it needs in .venv. Only Python, Rust and make are required.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := Cargo.toml Cargo.lock $(shell find rust/tfrecord rust/core rust/annotations rust/bindings -name '*.rs' -o -name Cargo.toml)
TRAINERS := .venv/trainers
RELEASE := .venv/release
TFX_BSL := .venv/tfx-bsl
SNAPSHOT_TESTS := $(shell find tests -name 'test_*_snapshots.py')
FUZZ_SECONDS ?= 600
export NO_GCE_CHECK := true
export PYO3_PYTHON := $(abspath $(BIN))/python

.PHONY: build demo test test-trainers test-packaging test-platforms lint bench fuzz snapshots docs

# An editable install has no bytecode, and PYTHONDONTWRITEBYTECODE would keep it so.
build: .venv/.built
	@$(BIN)/python -m compileall -q python

demo: build
	$(BIN)/python examples/shapes.py examples/shapes
	$(BIN)/fastscan stats examples/shapes --label-map examples/shapes/label_map.pbtxt

test: build .venv/.group-test
	cargo test --workspace --exclude fastscan-bindings
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-trainers: build .venv/.group-test $(TRAINERS)/.installed
	TRAINER_PACKAGES=$(abspath $(TRAINERS)) $(BIN)/pytest -o addopts=-ra tests/trainers

test-packaging: .venv/.group-test
	PYTHON=$(PYTHON) tests/packaging.sh

test-platforms: build .venv/.group-lint .venv/.group-test
	tests/platforms.sh

lint: build rust/fuzz/Cargo.lock .venv/.group-lint .venv/.group-test
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	cargo fmt --manifest-path rust/fuzz/Cargo.toml --check
	cargo clippy --manifest-path rust/fuzz/Cargo.toml --target-dir target/fuzz -- -D warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: build .venv/.group-bench $(RELEASE)/.installed $(TFX_BSL)/.installed
	$(BIN)/pytest benches $(ARGS)

fuzz: build rust/fuzz/Cargo.lock .venv/.group-test
	rust/fuzz/run $(FUZZ_SECONDS)

snapshots: build .venv/.group-test
	$(BIN)/pytest $(SNAPSHOT_TESTS) --snapshot-update

docs: build .venv/.group-docs
	$(BIN)/python docs/generate.py
	$(BIN)/mkdocs build --strict

# The fuzz targets are a workspace of their own, and should meet the versions that are released.
rust/fuzz/Cargo.lock: Cargo.lock
	cp $< $@

.venv/.created:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	touch $@

.venv/.group-%: pyproject.toml .venv/.created
	$(BIN)/python -m pip install --quiet --group $*
	touch $@

.venv/.built: pyproject.toml $(SOURCES) .venv/.created
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# Their declared dependencies pin other versions of TensorFlow, so none is installed.
$(TRAINERS)/.installed: tests/trainers/requirements.txt .venv/.created
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target $(TRAINERS) -r $<
	touch $@

# The benchmarks of jobs that have no peer compare with the first release.
$(RELEASE)/.installed: .venv/.created
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target $(RELEASE) git+file://$(CURDIR)@3ef1fc5
	touch $@

# Its declared dependencies would bring Apache Beam and another version of TensorFlow.
$(TFX_BSL)/.installed: .venv/.created
	$(PYTHON) -m venv $(TFX_BSL)
	$(TFX_BSL)/bin/pip install --quiet absl-py numpy protobuf pyarrow
	$(TFX_BSL)/bin/pip install --quiet --no-deps tfx-bsl==1.21.0 tensorflow-metadata==1.21.0
	touch $@
