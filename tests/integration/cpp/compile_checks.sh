#!/bin/bash
# Usage: compile_checks.sh COMPILER
# Checks that cuseam.hpp has an owner for each release, what it refuses to compile, that it leaves no instruction
# beyond the C calls, and that CUSEAM_LAUNCH warns.
set -euo pipefail
export LC_ALL=C
here=$(dirname "$0")
headers=$here/../../../include-public
compile=("$1" -std=c++17 -fno-exceptions -fno-rtti)

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

while read -r release; do
    grep -qw "$release" "$headers/cuseam/cuseam.hpp" || fail "no owner calls $release"
done < <(grep -hoE 'cuseam_\w*(destroy|free|close|unregister|forget)(_async)?\(' "$headers"/cuseam/*.h | tr -d '(')

refused=0
while read -r number reason; do
    if log=$("${compile[@]}" -I "$headers" -fsyntax-only -Werror=unused-result "-DWRONG=$number" "$here/uses.cpp" 2>&1); then
        fail "case $number compiled"
    fi
    grep -Eq "error.*$reason" <<<"$log" || fail "case $number failed, but not for: $reason" "$log"
    refused=$((refused + 1))
done < <(sed -En 's|^#elif WRONG == ([0-9]+) +// (.*)|\1 \2|p' "$here/uses.cpp")
((refused)) || fail "no case was found"

# CMake gives an installed package's headers as system headers, in which compilers hide warnings.
for option in -I -isystem; do
    log=$("${compile[@]}" "$option" "$headers" -fsyntax-only -Wall -Wextra -DWARNED "$here/uses.cpp" 2>&1) ||
        fail "CUSEAM_LAUNCH does not compile" "$log"
    grep -q 'warning.*not trivially copyable' <<<"$log" || fail "CUSEAM_LAUNCH does not warn with $option" "$log"
done

# Programs wrap C headers in extern "C".
for header in "$headers"/cuseam/*.h; do
    printf 'extern "C" {\n#include <cuseam/%s>\n}\n' "${header##*/}"
done | "${compile[@]}" -I "$headers" -fsyntax-only -x c++ - || fail 'a header does not compile inside extern "C"'

# Registers and the order of blocks may differ. So the calls are compared, and the instructions are counted without
# the plain jumps between blocks.
instructions() {
    "${compile[@]}" -I "$headers" -O2 -S -o - "$@" "$here/cost.cpp" |
        sed -En 's/[[:space:]]+(#|\/\/) .*//; /^[[:space:]]+(jmp|b)[[:space:]]+\.L/d; /^[[:space:]]+[a-z]/p'
}
plain=$(instructions -DPLAIN)
wrapped=$(instructions)
calls() { grep -oE '[[:space:]](cuseam_|_Z)\w+' <<<"$1" | sort; }
[[ $(calls "$plain") && $(calls "$plain") == "$(calls "$wrapped")" ]] || fail "the calls differ" "$plain" -- "$wrapped"
counts="$(wc -l <<<"$wrapped") instructions for C's $(wc -l <<<"$plain")"
(($(wc -l <<<"$wrapped") <= $(wc -l <<<"$plain"))) || fail "$counts" "$(diff <(echo "$plain") <(echo "$wrapped"))"
echo "$1: $refused wrong uses refused; $counts"
