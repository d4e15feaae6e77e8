#!/bin/bash
# Usage: compile_checks.sh C|C++ COMPILER CUDA_INCLUDE_DIR
# Checks what the native header refuses to compile, and that its conversions leave no instruction.
set -euo pipefail
export LC_ALL=C
language=$1
here=$(dirname "$0")
compile=("$2" -I "$here/../../../include-public" -I "$here/../../../include-native" -isystem "$3")
if [ "$language" = C ]; then
    # C itself asks only for a warning when a native handle is passed for another.
    compile+=(-x c -std=c11 -Werror=incompatible-pointer-types)
    pattern='s|^#elif WRONG == ([0-9]+) +/\* C: (.*)  C\+\+.*|\1 \2|p'
    forms=(MACROS)
else
    compile+=(-x c++ -std=c++17)
    pattern='s|^#elif WRONG == ([0-9]+) .* C\+\+: (.*) \*/|\1 \2|p'
    forms=(MACROS WRAPPED)
fi

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

"${compile[@]}" -fsyntax-only -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror "$here/wrong_kind.c"

refused=0
while read -r number reason; do
    if log=$("${compile[@]}" -fsyntax-only "-DWRONG=$number" "$here/wrong_kind.c" 2>&1); then
        fail "case $number compiled"
    fi
    grep -Eiq "(error|candidate).*($reason)" <<<"$log" || fail "case $number failed, but not for: $reason" "$log"
    refused=$((refused + 1))
done < <(sed -En "$pattern" "$here/wrong_kind.c")
[ "$refused" -gt 0 ] || fail "no case was found"

instructions() {
    "${compile[@]}" -O2 -S -o - "-D$1" "$here/cost.c" | sed -En 's/[[:space:]]+(#|\/\/) .*//; /^[[:space:]]+[a-z]/p'
}
plain=$(instructions PLAIN)
handles=$(grep -c '^typedef struct OpaqueCU' "$here/../../../include-public/cuseam/handles.h")
[ "$(grep -c ret <<<"$plain")" -eq $((2 * handles)) ] || fail "not every handle of handles.h has its conversions"
for form in "${forms[@]}"; do
    diff <(echo "$plain") <(instructions "$form") || fail "the conversions ($form) leave instructions"
done
echo "$refused wrong uses refused; $handles handles convert both ways with no instruction"
