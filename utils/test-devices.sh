#!/usr/bin/env bash
# Runs the validation suite as other GPUs would: under each profile, on Intel's CPU runtime, which has native half and
# images from buffers, on Mesa's Rusticl, and under Oclgrind, which finds bad accesses and races. A runtime that cannot
# be had is skipped.
#
#   utils/test-devices.sh [--all] [profiles] [intel] [rusticl] [oclgrind]
#
# Without --all, a part of each runs. ARM_LIKE_INTEL_RUNTIME names a conda prefix that holds intel-opencl-rt.
# ARM_LIKE_VALIDATION names a test program that is built already.
source "$(dirname "$0")/setup.sh"

all=false
[[ ${1:-} != --all ]] || { all=true && shift; }
tests=${ARM_LIKE_VALIDATION:-build/bin/arm_like_validation}
intel_prefix=${ARM_LIKE_INTEL_RUNTIME:-$PWD/build/intel-opencl-rt}

on_default_device() { "$@"; }

on_intel_runtime() {
    env --unset=OCL_ICD_FILENAMES --unset=ARM_LIKE_DEVICE \
        OCL_ICD_VENDORS="$intel_prefix/etc/OpenCL/vendors" LD_LIBRARY_PATH="$intel_prefix/lib" "$@"
}

# Mesa looks for its files in /usr, so the command runs in a namespace where Debian $suite's cover the host's.
on_rusticl() {
    unshare --map-root-user --mount env --unset=OCL_ICD_FILENAMES --unset=ARM_LIKE_DEVICE \
        OCL_ICD_VENDORS=libRusticlOpenCL.so.1 RUSTICL_ENABLE=llvmpipe MESA_SHADER_CACHE_DIR="$PWD/build/mesa-cache" \
        sh -c 'mount --types overlay --options "lowerdir=$1/usr:/usr" none /usr && shift && exec "$@"' \
        sh "$PWD/build/mesa-$suite" "$@"
}

# Oclgrind only logs what it finds.
under_oclgrind() {
    local log=build/oclgrind.log status=0
    rm -f $log
    env --unset=ARM_LIKE_DEVICE oclgrind --data-races --check-api --max-errors 5 --log $log "$@" || status=$?
    [[ ! -s $log ]] || { cat $log && status=1; }
    return $status
}

# run_tests RUNNER PROFILE [FILTER...] shows the tests' output only if they fail.
run_tests() {
    local runner=$1 profile=$2 output
    local title="${runner//_/ }${profile:+, as $profile}"
    shift 2
    if output=$(ARM_LIKE_PROFILE=$profile $runner "$tests" "$@" 2>&1); then
        echo "passed $title ($(grep -c SKIPPED <<<"$output") skipped)"
    else
        printf 'FAILED %s\n%s\n' "$title" "$output"
        return 1
    fi
}

test_profiles() {
    local profile quick=('--test-case=the direct kernel computes*,adaptive windows*,new weights of an LSTM*')
    ! $all || quick=()
    use_lean_pocl
    for profile in mali-g52 mali-g610 adreno-650 powervr intel amd apple; do
        run_tests on_default_device $profile "${quick[@]}"
    done
}

test_intel() {
    if [[ ! -d $intel_prefix/etc/OpenCL/vendors ]] &&
        ! micromamba create --yes --quiet --prefix "$intel_prefix" --channel conda-forge intel-opencl-rt; then
        echo "SKIPPED Intel's CPU runtime: it needs x86-64, and micromamba or ARM_LIKE_INTEL_RUNTIME"
    elif $all; then
        run_tests on_intel_runtime ""
        run_tests on_intel_runtime mali-g610
    else
        run_tests on_intel_runtime mali-g610 --test-suite=Mobile,WideLoads,ConvKernels,LstmCell,Reduce,Prologue
    fi
}

unpack_mesa() {
    local root=build/mesa-$suite
    [[ ! -d $root ]] || return 0
    rm -rf "$root.partial"
    install_packages mmdebstrap &&
        mmdebstrap --quiet --variant=extract --include=mesa-opencl-icd --aptopt='Acquire::Check-Valid-Until "false"' \
            "$suite" "$root.partial" && mv "$root.partial" "$root"
}

test_rusticl() {
    # The suites that reach the most kernels with the fewest programs.
    local suites=AttentionKernels,AxisLayers,ByteLayers,ConvKernels,ConvSelection,Frames,Gate,Lstm,LstmCell
    suites+=,MatMulKernels,OnConvolution,Pooling,Quantized,Reduce,WideLoads
    local suite run runs=() quick=("--test-suite=$suites")
    ! $all || quick=()
    for suite in trixie sid; do
        if unpack_mesa && on_rusticl true; then
            run_tests on_rusticl "" "${quick[@]}" | sed "1s/^/Debian $suite: /" &
            runs+=($!)
        else
            echo "SKIPPED Rusticl of Debian $suite: it needs mmdebstrap, and overlay mounts in a user namespace"
        fi
    done
    for run in "${runs[@]}"; do wait "$run"; done
}

test_oclgrind() {
    # The first compile to instructions that Oclgrind lacks, and the second take minutes each.
    local left_out='F16 maxima*,a device without 64-bit*,sums of bytes are exact*'
    left_out+=',a split *,the mean of two*,each loop reads*,wgmma takes*,a depthwise convolution joins*'
    local profile
    if ! command -v oclgrind >/dev/null && ! install_packages oclgrind; then
        echo "SKIPPED Oclgrind: it is not installed"
    elif $all; then
        for profile in mali-g610 amd; do
            run_tests under_oclgrind $profile --test-case-exclude="$left_out" \
                '--test-suite=Mobile,WideLoads,Conv*,Pooling,Lstm*,Elementwise,Movement,OnConvolution,Graph,Prologue'
        done
    else
        run_tests under_oclgrind mali-g610 --test-case-exclude="$left_out" --test-suite=Mobile,WideLoads,LstmCell,Prologue
        run_tests under_oclgrind amd \
            '--test-case=the fma loop is exact*,random geometries*,each method runs*,a cell with every*'
    fi
}

[[ -v ARM_LIKE_VALIDATION ]] || set_up_and_build arm_like_validation
(($#)) || set -- profiles intel rusticl oclgrind
for part in "$@"; do
    [[ $(type -t "test_$part") == function ]] || { echo "$part is not profiles, intel, rusticl or oclgrind" >&2 && exit 1; }
    "test_$part"
done
