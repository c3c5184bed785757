#!/bin/sh
# Packs $GOLDBIN with its manual, licences and shell completions as dist/goldbin-VERSION-ARCH-SYSTEM.tar.gz.
set -eu

version=$("$GOLDBIN" --version | cut -d ' ' -f 2)
name="goldbin-$version-$(uname -m)-$(uname -s | tr '[:upper:]' '[:lower:]')"
out=${DIST:-dist}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

mkdir -p "$out" "$stage/$name/completions"
cp "$GOLDBIN" "$stage/$name/goldbin"
cp -R README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT docs "$stage/$name/"
for shell in bash fish zsh; do
    "$GOLDBIN" completions "$shell" >"$stage/$name/completions/goldbin.$shell"
done
tar -czf "$out/$name.tar.gz" -C "$stage" "$name"
echo "$out/$name.tar.gz"
