#!/usr/bin/env bash
# Runs a seeded sample of ONNX's backend cases. Arguments replace the sample's; see tests/models/onnx_cases.py.
source "$(dirname "$0")/setup.sh"
install_packages python3-venv
set_up_and_build arm_like_tool
use_lean_pocl

# Later wheels do not hold the cases' tensors.
python=build/onnx-venv/bin/python
[[ -x $python ]] || /usr/bin/python3 -m venv build/onnx-venv
"$python" -m pip install -q --no-compile onnx==1.21.0
(($#)) || set -- --sample 150 --least 100
"$python" -B tests/models/onnx_cases.py --jobs "$jobs" "$@"
