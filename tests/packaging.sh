#!/bin/bash
# Installs the committed source as a wheel, as the sdist and from git, each into a new environment
# outside the checkout with no extra, and runs it there.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYO3_PYTHON PYTHONPATH
# The three builds share their compiled dependencies.
export CARGO_TARGET_DIR="$checkout/target/packaging"
cd "$work"

git clone --quiet "$checkout" source
"$checkout/.venv/bin/python" -m build --outdir dist source >build.log 2>&1 || { cat build.log; exit 1; }
for package in dist/*-abi3-*.whl dist/*.tar.gz "git+file://$checkout"; do
    rm -rf env trial
    "${PYTHON:-python3}" -m venv env
    env/bin/pip install --quiet "$package"
    test -f env/lib/python*/site-packages/fastscan/py.typed
    diff -r source/python/fastscan/_view/static env/lib/python*/site-packages/fastscan/_view/static
    env/bin/python source/examples/shapes.py data
    env/bin/fastscan stats data --html report.html | grep '^120 records in 2 files'
    env/bin/python -c 'import fastscan; fastscan.view("data").close()'
    for needs_extra in "crosscheck data" "stats http://127.0.0.1:1/a" "stats data --scheduler 127.0.0.1:1"; do
        # shellcheck disable=SC2086
        { env/bin/fastscan $needs_extra 2>&1 && exit 1 || test $? = 2; } | grep -q 'pip install'
    done
    env/bin/pip install --quiet pyarrow
    (mkdir trial && cd trial && ../env/bin/python ../source/tests/installed.py)
    echo "ok: ${package##*/}"
done
