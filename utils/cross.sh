#!/usr/bin/env bash
# Cross-compiles for aarch64 Linux into build/aarch64-linux, then checks a convolution under qemu, on Arm's PoCL.
source "$(dirname "$0")/setup.sh"
install_packages g++-aarch64-linux-gnu cmake ninja-build qemu-user mmdebstrap

# Debian 12's arm64 packages are only unpacked. Their absolute links must not lead to this machine's files.
root=$PWD/build/aarch64-root
if [[ ! -d $root ]]; then
    mkdir -p build
    rm -rf "$root.part"
    mmdebstrap --variant=extract --architectures=arm64 --skip=check/qemu \
        --include="libstdc++-12-dev pocl-opencl-icd ${library_packages[*]}" bookworm "$root.part"
    find "$root.part"/{lib,usr/lib} -type l -lname '/*' -print0 | while IFS= read -rd '' link; do
        ln -sfnr "$root.part$(readlink "$link")" "$link"
    done
    mv "$root.part" "$root"
fi

ARM_LIKE_SYSROOT=$root cmake --preset aarch64-linux
cmake --build build/aarch64-linux --parallel "$jobs"

# PoCL finds its files from where it was loaded, and links each kernel with this machine's cross linker.
emulated() {
    OCL_ICD_VENDORS=$root/etc/OpenCL/vendors COMPILER_PATH=/usr/aarch64-linux-gnu/bin \
        LIBRARY_PATH=$(dirname "$(aarch64-linux-gnu-gcc -print-libgcc-file-name)"):/usr/aarch64-linux-gnu/lib \
        qemu-aarch64 -L "$root" -E "LD_LIBRARY_PATH=$root/usr/lib/aarch64-linux-gnu" build/aarch64-linux/bin/arm_like "$@"
}
emulated devices
emulated check conv --channels 16 --size 17x19 --filters 24 --kernel 3 --pad 1 --bias --activation relu --method direct "$@"
