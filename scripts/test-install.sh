#!/bin/sh
# Installs goldbin by each route, and runs `init`, `gen` and `check` with it outside the checkout.
# The routes share $CARGO_TARGET_DIR, so that the dependencies are compiled once.
# Arguments, such as --debug, go to `cargo install`.
set -eu
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

try() {
    echo "== trying $1"
    project=$(mktemp -d "$work/project.XXXXXX")
    (cd "$project" && "$1" init && "$1" gen && "$1" check)
}

mkdir "$work/tarball"
tar -xzf "$(DIST="$work" sh scripts/dist.sh)" -C "$work/tarball" --strip-components 1
try "$work/tarball/goldbin"

cargo install "$@" --locked --root "$work/git" --git "file://$PWD" --rev "$(git rev-parse HEAD)" goldbin
try "$work/git/bin/goldbin"

cargo package --workspace --locked --no-verify
version=$("$GOLDBIN" --version | cut -d ' ' -f 2)
for crate in goldbin goldbin-generators; do
    tar -xzf "$CARGO_TARGET_DIR/package/$crate-$version.crate" -C "$work"
done
# The generators' package stands in for the copy that a registry would hold.
cargo install "$@" --locked --root "$work/package" --path "$work/goldbin-$version" \
    --config "patch.crates-io.goldbin-generators.path='$work/goldbin-generators-$version'"
try "$work/package/bin/goldbin"
