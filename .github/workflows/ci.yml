# Runs the lint and the tests for each pull request, and for each push to main.
name: ci

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  make:
    name: make ${{ matrix.target }}
    strategy:
      fail-fast: false
      matrix:
        target: [lint, test, test-trainers, docs]
    # This image has Rust with rustfmt and clippy, and Chromium for the tests of the HTML report.
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: pyproject.toml
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ matrix.target }}
      - run: make ${{ matrix.target }}

  # The Python tests need TensorFlow and a terminal device, so these systems run a shorter set.
  other-systems:
    name: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --workspace --exclude fastscan-bindings
      - run: python -m pip install '.[parquet]'
      - run: mkdir "$RUNNER_TEMP/trial" && cd "$RUNNER_TEMP/trial" && python "$GITHUB_WORKSPACE/tests/installed.py"
