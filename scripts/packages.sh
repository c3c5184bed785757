# shellcheck shell=sh
# Installs system packages with whichever package manager the machine has. Other scripts source this file.

has() {
    command -v "$1" >/dev/null 2>&1
}

package_manager() {
    for manager in apt-get dnf pacman zypper brew; do
        if has "$manager"; then
            echo "$manager"
            return
        fi
    done
}

# The packages that provide a need, in the words of a package manager.
package_names() {
    case "$1:$2" in
    apt-get:vulkan) echo mesa-vulkan-drivers libvulkan1 ;;
    dnf:vulkan) echo mesa-vulkan-drivers vulkan-loader ;;
    pacman:vulkan) echo vulkan-swrast vulkan-icd-loader ;;
    zypper:vulkan) echo libvulkan_lvp libvulkan1 ;;
    brew:vulkan | brew:egl) echo mesa ;;
    apt-get:egl) echo libegl1 libegl-mesa0 libgl1-mesa-dri ;;
    dnf:egl) echo mesa-libEGL mesa-dri-drivers ;;
    pacman:egl) echo mesa ;;
    zypper:egl) echo Mesa-libEGL1 Mesa-dri ;;
    apt-get:glslang) echo glslang-tools ;;
    zypper:glslang) echo glslang-devel ;;
    apt-get:c++) echo g++ ;;
    dnf:c++ | zypper:c++) echo gcc-c++ ;;
    pacman:c++ | brew:c++) echo gcc ;;
    apt-get:gtest) echo libgtest-dev ;;
    dnf:gtest) echo gtest-devel ;;
    brew:gtest) echo googletest ;;
    apt-get:python) echo python3 python3-venv ;;
    dnf:python | zypper:python) echo python3 ;;
    brew:node) echo node ;;
    *:node) echo nodejs npm ;;
    dnf:shellcheck | zypper:shellcheck) echo ShellCheck ;;
    *) echo "$2" ;;
    esac
}

install_command() {
    manager=$1
    shift
    packages=$(for need in "$@"; do package_names "$manager" "$need"; done | xargs)
    case "$manager" in
    apt-get) echo "apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends $packages" ;;
    dnf) echo "dnf install -y $packages" ;;
    pacman) echo "pacman -S --needed --noconfirm $packages" ;;
    zypper) echo "zypper --non-interactive install $packages" ;;
    brew) echo "brew install $packages" ;;
    esac
}

# Says what it runs. Where that fails or is not allowed, it prints the command for the user and fails.
install_packages() {
    manager=$(package_manager)
    if [ -z "$manager" ]; then
        echo "No known package manager was found. Please install: $*" >&2
        return 1
    fi
    command=$(install_command "$manager" "$@")
    echo "Running: $command" >&2
    if [ "$manager" = brew ] || [ "$(id -u)" = 0 ]; then
        sh -c "$command" </dev/null && return
    elif has sudo && [ -t 0 ]; then
        sudo sh -c "$command" && return
    elif has sudo; then
        # With no terminal, nobody could type a password.
        sudo -n sh -c "$command" && return
    fi
    [ "$manager" = brew ] || command="sudo sh -c '$command'"
    printf 'That did not work. To install it yourself, run:\n    %s\n' "$command" >&2
    return 1
}
