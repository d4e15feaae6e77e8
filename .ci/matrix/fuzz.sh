#!/usr/bin/env bash
# Each libFuzzer target survives a short, seeded run.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/../common.sh"

provide clang libclang-rt-dev || skip "clang's libFuzzer is missing"
build_preset fuzz fuzzers
run_ctest "$build/fuzz" --label-regex fuzz
