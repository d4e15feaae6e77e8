#!/usr/bin/env bash
# usage: tests/abi/record.sh [--anew]
# Records the ABI of the present headers: tests/abi/recorded/ and cmake/core.map. It refuses a change that
# breaks the last record. --anew forgets that record, which is right only before the first release.
# shellcheck source=tests/abi/checks.sh
source "$(dirname "$0")/checks.sh"

case $* in
--anew) earlier_exports=/dev/null ;;
'')
    earlier_exports=cmake/core.map
    check_frozen "$root" || fail "this change breaks the recorded ABI; docs/abi.md says what may change"
    ;;
*) fail "usage: tests/abi/record.sh [--anew]" ;;
esac

describe exports "$root" $earlier_exports >"$scratch/core.map"
cp "$scratch/core.map" cmake/core.map
build_core "$root" "$build/abi"
build_plugin "$root" "$scratch/plugin.so"
mkdir "$scratch/recorded"
describe frozen "$root" >"$scratch/recorded/frozen.inc"
dump_abi "$build/abi/lib/libcuseam.so" >"$scratch/recorded/core.abi"
dump_abi "$scratch/plugin.so" >"$scratch/recorded/plugin.abi"
cp -r "$scratch/recorded" tests/abi/
say "recorded; review the change with git diff tests/abi/recorded/frozen.inc cmake/core.map"
