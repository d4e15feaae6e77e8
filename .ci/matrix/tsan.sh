#!/usr/bin/env bash
# The tests pass under ThreadSanitizer.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/../common.sh"

build_preset tsan
run_sanitized tsan
