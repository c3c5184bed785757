#!/bin/sh
# Installs Mesa's software Vulkan driver if $GOLDBIN finds no Vulkan, Metal or DX12 adapter.
set -eu
# shellcheck source=scripts/packages.sh
. "$(dirname "$0")/packages.sh"

has_adapter() {
    "$GOLDBIN" devices --json 2>/dev/null | grep -Eq "\"backend\": *\"($1)\""
}

# A binary that does not run must not be taken for a missing driver.
"$GOLDBIN" --version >/dev/null
if has_adapter 'vulkan|metal|dx12'; then
    exit
fi
echo "There is no Vulkan, Metal or DX12 adapter, so Mesa's software driver (llvmpipe) is being installed." >&2
if install_packages vulkan && has_adapter vulkan; then
    echo "Installed Mesa's software Vulkan driver." >&2
elif has_adapter gl; then
    echo "Going on with OpenGL. Kernels that need optional features will be skipped." >&2
else
    # CUDA and [exec] cases can still run, and `check` fails by itself if nothing does.
    echo "There is still no adapter for [wgpu] kernels." >&2
fi
