#!/usr/bin/env bash
# Every C, C++ and CUDA file is as clang-format leaves it.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/../common.sh"

provide clang-format || skip "clang-format is missing"
sources '*.c' '*.h' '*.cpp' '*.hpp' '*.cu' '*.cuh'
clang-format --dry-run --Werror "${files[@]}"
