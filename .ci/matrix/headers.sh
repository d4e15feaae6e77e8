#!/usr/bin/env bash
# Each installed header compiles alone and without a warning, under gcc and clang, as C11 and C++17.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/../common.sh"

need_test_packages
provide gcc g++ clang || skip "gcc or clang is missing"
for sdk in 12.0 13.2; do provide_sdk $sdk || skip "the headers of SDK $sdk are missing"; done

warnings=(-Werror -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wcast-qual -Wundef)
count=0

# check HEADER [OPTION...]. It is included twice, to try its guard.
check() {
    local header=${1#*/} compiler
    shift
    for compiler in {gcc,clang}" -x c -std=c11 -Wstrict-prototypes" {g++,clang++}" -x c++ -std=c++17"; do
        # shellcheck disable=SC2086  # the compiler comes with its options
        printf '#include <%s>\n#include <%s>\nextern int not_empty;\n' "$header" "$header" |
            $compiler "${warnings[@]}" -fsyntax-only -Iinclude-public "$@" - || fail "$header, with $compiler $*"
        count=$((count + 1))
    done
}

for header in include-public/cuseam/*.h; do check "$header"; done
for header in include-native/cuseam/vulkan*.h; do check "$header" -Iinclude-native; done
for sdk in 12.0 13.2; do
    check include-native/cuseam/native.h -Iinclude-native -isystem "$(sdk_include $sdk)"
done
say "$count compiles passed"
