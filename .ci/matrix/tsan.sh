#!/usr/bin/env bash
# The tests pass under ThreadSanitizer.
# shellcheck source=.ci/sanitize.sh
source "$(dirname "$0")/../sanitize.sh"

# Conformance is slow here, so it runs on the host and on one driver that defers its work to threads. The
# suites that make their calls from one thread, and the slowest, are left to the other sanitizers.
export CRITERION_TEST_PATTERN='!(batch|pitched)/*'
run_sanitized tsan '^(cli|compile|faults|imports|loading|misuse|versions|vulkan|conformance-(cuda-12\.0|modest))$'
tidy_files "$build/tsan" '/tests/support/runner/'
