#!/usr/bin/env bash
# Python passes ruff and, outside the tests, mypy.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/../common.sh"

provide_python_tool ruff==0.14.0 || skip "ruff is missing"
provide_python_tool mypy==1.18.2 || skip "mypy is missing"
sources '*.py'
ruff check "${files[@]}"
sources '*.py' ':!tests'
mypy "${files[@]}"
