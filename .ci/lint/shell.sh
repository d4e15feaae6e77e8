#!/usr/bin/env bash
# Every script passes shellcheck.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/../common.sh"

provide shellcheck || skip "shellcheck is missing"
sources '*.sh' dev .ci/run
shellcheck --external-sources "${files[@]}"
