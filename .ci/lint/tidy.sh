#!/usr/bin/env bash
# The product builds with warnings as errors, and the source and the tests pass clang-tidy.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/../common.sh"

provide clang-tidy clang libclang-rt-dev || skip "clang-tidy is missing"
need_test_packages
warnings_as_errors=1 build_main all
quietly cmake --preset fuzz -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
python3 .ci/tidy.py "$build" "$build/fuzz"
