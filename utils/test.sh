#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests on the default device. Arguments go to ctest.
source "$(dirname "$0")/setup.sh"
install_packages python3-numpy python3-pytest
set_up_and_build
ctest --test-dir build --parallel "$(nproc)" --output-on-failure "$@"
