#!/usr/bin/env bash
# Installs what is missing, builds, then runs, checks and times a convolution.
source "$(dirname "$0")/setup.sh"
set_up_and_build arm_like_tool convolution

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

problem=(conv --batch 2 --channels 32 --size 16x16x16 --filters 64 --kernel 3 --pad 1 --type f16)
show build/bin/arm_like devices
show build/bin/convolution
show build/bin/arm_like check "${problem[@]}"
show build/bin/arm_like bench "${problem[@]}"
