#!/usr/bin/env bash
# The tests pass under AddressSanitizer and UndefinedBehaviorSanitizer.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/../common.sh"

build_preset asan
UBSAN_OPTIONS=print_stacktrace=1 run_sanitized asan
