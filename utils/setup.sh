#!/usr/bin/env bash
# Sourced by the other scripts: installs Debian or Ubuntu packages that are missing, and builds into build/.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
library_packages=(ocl-icd-opencl-dev opencl-clhpp-headers libclblast-dev libfmt-dev libcli11-dev nlohmann-json3-dev
    libprotozero-dev)

install_packages() {
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}"
    # Scripts may run side by side, and apt does not wait for its own lock.
    local alone=(flock utils/setup.sh "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive)
    "${alone[@]}" sh -c 'apt-get update -qq && apt-get install -qq -y --no-install-recommends "$@"' sh "${missing[@]}"
}

install_build_packages() {
    install_packages g++ cmake ninja-build clinfo doctest-dev libstb-dev "${library_packages[@]}"
    [[ $(clinfo --list) == *Device* ]] || install_packages pocl-opencl-icd
}

# Tests spend most of their time in PoCL's compiler. Where Debian 12's is the only driver, they use a quicker copy.
use_lean_pocl() {
    [[ -z ${OCL_ICD_VENDORS:-} && $(ls /etc/OpenCL/vendors) == pocl.icd ]] || return 0
    [[ $(dpkg-query -W -f='${Architecture} ${Version}' libpocl2 2>/dev/null) == 'amd64 3.1-'* ]] || return 0
    install_packages llvm-15
    python3 -B utils/lean_pocl.py build/pocl
    export OCL_ICD_VENDORS=$PWD/build/pocl/vendors
}

# Builds the named targets, or all. Further CMake options come from ARM_LIKE_CMAKE_OPTIONS.
set_up_and_build() {
    install_build_packages
    local options
    read -ra options <<<"${ARM_LIKE_CMAKE_OPTIONS:-}"
    # Compiling files in batches reads the OpenCL headers far fewer times.
    [[ -f build/CMakeCache.txt ]] || options=(-G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=12 "${options[@]}")
    cmake -S . -B build "${options[@]}"
    cmake --build build --parallel "$jobs" --target "${@:-all}"
}
