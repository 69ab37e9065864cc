#!/usr/bin/env bash
# Builds the Python wheel, installs it in build/bindings-venv, and tests it with its provider. Arguments go to pytest.
# ONNX Runtime's headers are taken from the prefix in ONNXRUNTIME_ROOT, or else installed with micromamba.
source "$(dirname "$0")/setup.sh"
install_packages python3-dev python3-venv
set_up_and_build arm_like_tool
use_lean_pocl

headers=${ONNXRUNTIME_ROOT:-$PWD/build/onnxruntime}
[[ -d $headers ]] || micromamba create -qy -p "$headers" -c conda-forge --no-deps 'onnxruntime-cpp=1.24.*=*cpu*'
python=$PWD/build/bindings-venv/bin/python
[[ -x $python ]] || /usr/bin/python3 -m venv build/bindings-venv
"$python" -m pip install -q --no-compile scikit-build-core 'nanobind<4' onnx 'onnxruntime>=1.24' pytest mypy==1.16.1

# The wheel is built in build/, to reuse the library's objects. That folder then gets its own settings back.
cp build/CMakeCache.txt build/CMakeCache.kept
trap 'cp build/CMakeCache.kept build/CMakeCache.txt' EXIT
batch=$(sed -n 's/^CMAKE_UNITY_BUILD_BATCH_SIZE:.*=//p' build/CMakeCache.txt)
rm -rf build/wheel build/.skbuild-info.json
CMAKE_PREFIX_PATH=$headers "$python" -m pip wheel -q . --no-deps --no-build-isolation --wheel-dir build/wheel \
    --config-settings=build-dir=build --config-settings=cmake.define.CMAKE_UNITY_BUILD_BATCH_SIZE="${batch:-12}"
"$python" -m pip install -q --no-deps --force-reinstall build/wheel/*.whl
"$python" -B -m pytest -q -p no:cacheprovider tests/bindings "$@"
