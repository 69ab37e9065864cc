#!/usr/bin/env bash
# Checks the layout and static analysis of all C++, OpenCL C and Python. `utils/lint.sh --format` only formats.
source "$(dirname "$0")/setup.sh"
install_packages clang-format-19 clang-tidy-22 doxygen python3-venv

mapfile -t cxx < <(git ls-files --cached --others --exclude-standard '*.h' '*.c' '*.cpp' '*.cl')
if [[ ${1:-} == --format ]]; then
    exec clang-format-19 -i "${cxx[@]}"
fi
clang-format-19 --dry-run -Werror "${cxx[@]}"
python3 utils/check_includes.py
doxygen

# Parsing the OpenCL and CLI11 headers is much of clang-tidy's time, so it is given many files at once. Versions before 22
# also run their checks over those headers, which takes twice as long.
cmake -S . -B build/lint -G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
    -DARM_LIKE_FUZZER=ON -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null
cmake --build build/lint --target src/embedded_kernels.inc
run-clang-tidy-22 -p build/lint -quiet -j "$jobs"

[[ -x build/venv/bin/mypy ]] || { python3 -m venv build/venv && build/venv/bin/pip install -q ruff==0.12.0 mypy==1.16.1 numpy; }
build/venv/bin/ruff check .
build/venv/bin/ruff format --check .
git ls-files '*.py' ':!tests/tool' ':!tests/package' ':!tests/bindings' | xargs --no-run-if-empty build/venv/bin/mypy
