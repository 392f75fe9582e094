#!/bin/bash
# On Debian or Ubuntu for x86-64: runs mypy and clippy for macOS and Windows, and the Rust tests for
# Linux on Arm under qemu. It needs micromamba, with which it installs a Rust for those targets.
set -euo pipefail
cd "$(dirname "$0")/.."
export CARGO_TARGET_DIR=$PWD/target/platforms
rust=$CARGO_TARGET_DIR/rust
arm=aarch64-unknown-linux-gnu macos=aarch64-apple-darwin windows=x86_64-pc-windows-msvc

if ! command -v qemu-aarch64 >/dev/null || ! command -v aarch64-linux-gnu-gcc >/dev/null; then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root apt-get install -y -qq qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
fi
if [ ! -x "$rust/bin/cargo" ]; then
    micromamba create --quiet --yes --prefix "$rust" --channel conda-forge \
        {rust,rust-std-$arm,rust-std-$macos,rust-std-$windows}=1.94.0
fi
export PATH=$rust/bin:$PATH

for platform in darwin win32; do
    .venv/bin/mypy --platform $platform
done
for target in $macos $windows; do
    cargo clippy --workspace --all-targets --target $target -- -D warnings
done
CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
    cargo test --workspace --exclude fastscan-bindings --target $arm
