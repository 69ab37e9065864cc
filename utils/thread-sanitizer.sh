#!/usr/bin/env bash
# Builds the library and the tests of many threads under ThreadSanitizer, in build/threads, and runs them.
source "$(dirname "$0")/setup.sh"
install_build_packages
use_lean_pocl
install_packages clang-19 libclang-rt-19-dev llvm-19

flags=(-gline-tables-only -fsanitize=thread)
cmake -S . -B build/threads -G Ninja -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=Threads \
    -DCMAKE_CXX_FLAGS="${flags[*]}" -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=48 \
    -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DARM_LIKE_{CLBLAST,ONNX,TOOL,EXAMPLES,TESTS}=OFF >/dev/null
cmake --build build/threads --parallel "$jobs" --target arm_like
printf '#include "tests/validation/%s.cpp"\n' support/{Main,Harness,Specimens} EnduranceTest |
    clang++-19 -std=c++20 "${flags[@]}" -I. -x c++ - -x none build/threads/src/libarm_like.a -lOpenCL -lfmt \
        -o build/threads/endurance

build/threads/endurance --test-case='eight threads*'
