#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests on the default device. Arguments go to ctest.
source "$(dirname "$0")/setup.sh"
install_packages python3-numpy python3-pytest git pkgconf dpkg-dev file
set_up_and_build
use_lean_pocl
(($#)) || set -- --label-exclude 'slow|exhaustive'
ctest --test-dir build --parallel "$jobs" --output-on-failure "$@"
