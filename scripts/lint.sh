#!/bin/sh
# Lints everything that is not Rust, with the tools that tools.sh installs.
set -eu
cd "$(dirname "$0")/.."
PATH="$PWD/.tools/venv/bin:$PWD/.tools/actionlint/bin:$PATH"

ruff check
ruff format --check
mypy
npm run --prefix tests/browser --silent lint
find .ci/run scripts tests bench -name node_modules -prune -o -type f \( -name '*.sh' -o -path .ci/run \) \
    -exec shellcheck --external-sources {} +
if command -v actionlint >/dev/null; then
    actionlint .github/workflows/*.yml src/cli/init/templates/*.yml
else
    echo "warning: the workflows were not linted: that needs actionlint, or conda or Go to install it" >&2
fi
