#!/usr/bin/env bash
# Builds with clang as shared libraries under ASan and UBSan, in build/sanitize, and runs the tests and the fuzzer.
#
#     utils/sanitize.sh                  the suites that are mostly host code, and a short seeded fuzz
#     utils/sanitize.sh test [ARGUMENTS] every suite, or those that these arguments of ctest choose
#     utils/sanitize.sh fuzz SECONDS     fuzzes each reader of files for this long
source "$(dirname "$0")/setup.sh"
install_build_packages
use_lean_pocl
install_packages clang-19 libclang-rt-19-dev llvm-19 python3-numpy python3-pytest pkgconf dpkg-dev file
cmake --preset sanitize -DARM_LIKE_WERROR=ON
targets=(arm_like_validation arm_like_tool arm_like_fuzzer)
[[ ${1:-} != test ]] || targets=(all)
cmake --build build/sanitize --parallel "$jobs" --target "${targets[@]}"

export UBSAN_OPTIONS=print_stacktrace=1 LSAN_OPTIONS=suppressions=$PWD/tests/fuzz/leaks.txt:print_suppressions=0
# NVIDIA's driver maps memory where ASan would keep a gap.
export ASAN_OPTIONS=protect_shadow_gap=0

run_tests() { ctest --test-dir build/sanitize --parallel "$jobs" --output-on-failure -E test_fetch "$@"; }

# The corpus is kept for the next run. An input that fails is saved beside it.
fuzz() {
    local reader corpus=$1
    shift
    /usr/bin/python3 -B tests/tool/samples.py "$corpus"
    for reader in npy cases tuning onnx; do
        echo "Fuzzing $reader"
        ARM_LIKE_FUZZ=$reader build/sanitize/bin/arm_like_fuzzer -timeout=60 -rss_limit_mb=3000 -verbosity=0 -print_funcs=0 \
            -print_final_stats=1 -max_len=8192 -artifact_prefix="$corpus/$reader-" "$@" "$corpus/$reader"
    done
}

case ${1:-} in
    "")
        run_tests -R '^(Core|ConvSelection|Failure|Graph|Launch|ProgramCache|Runtime|Tuner|test_(conv|onnx_operators))$'
        rm -rf build/sanitize/seeded
        fuzz build/sanitize/seeded -seed=1 -runs=6000
        ;;
    test) run_tests "${@:2}" ;;
    fuzz) fuzz build/sanitize/corpus -max_total_time="${2:?give the seconds}" ;;
    *) sed -n '4,6s/^# *//p' "utils/sanitize.sh" >&2 && exit 1 ;;
esac
