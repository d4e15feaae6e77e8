#!/usr/bin/env bash
# The tests pass under AddressSanitizer and UndefinedBehaviorSanitizer.
# shellcheck source=.ci/sanitize.sh
source "$(dirname "$0")/../sanitize.sh"

run_sanitized asan '^conformance-modest$'
