#!/bin/sh
# Installs what the tests and linters need: system packages where they are missing, and the rest under .tools/.
set -eu
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
. scripts/packages.sh

ACTIONLINT_VERSION=1.7.12

has_browser() {
    has chromium || has chromium-browser || has google-chrome || [ -n "${CHROMIUM:-}" ]
}

has_egl() {
    [ "$(uname)" != Linux ] || PATH="$PATH:/sbin:/usr/sbin" ldconfig -p | grep -q libEGL_mesa
}

install_system_packages() {
    has git || set -- "$@" git
    has c++ || set -- "$@" c++
    echo '#include <gtest/gtest.h>' | c++ -std=c++17 -x c++ -E - >/dev/null 2>&1 || set -- "$@" gtest
    has glslangValidator || set -- "$@" glslang
    has shellcheck || set -- "$@" shellcheck
    has npm || set -- "$@" node
    python3 -c 'import ensurepip, venv' 2>/dev/null || set -- "$@" python
    has_browser || set -- "$@" chromium
    has_egl || set -- "$@" egl
    [ $# = 0 ] || install_packages "$@"
}

# A copy of the list stands for a finished installation, so a changed list or an interrupted run installs again.
install_python_packages() {
    cmp -s scripts/requirements.txt .tools/venv/requirements.txt && return
    python3 -m venv .tools/venv
    .tools/venv/bin/python -m pip install --quiet --disable-pip-version-check -r scripts/requirements.txt
    cp scripts/requirements.txt .tools/venv/
}

install_node_packages() {
    cmp -s tests/browser/package-lock.json tests/browser/node_modules/.installed && return
    npm ci --prefix tests/browser --no-audit --no-fund
    cp tests/browser/package-lock.json tests/browser/node_modules/.installed
}

# Debian does not package it.
install_actionlint() {
    if has actionlint || [ -x .tools/actionlint/bin/actionlint ]; then
        return
    fi
    for conda in micromamba mamba conda; do
        if has "$conda"; then
            "$conda" create --quiet --yes --prefix "$PWD/.tools/actionlint" \
                --override-channels --channel conda-forge "actionlint=$ACTIONLINT_VERSION"
            return
        fi
    done
    if has go; then
        GOBIN="$PWD/.tools/actionlint/bin" go install "github.com/rhysd/actionlint/cmd/actionlint@v$ACTIONLINT_VERSION"
    fi
}

install_system_packages
install_python_packages
install_node_packages
install_actionlint
