# shellcheck shell=bash
# What the steps that cross-build share.
# shellcheck source=.ci/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../../.ci/common.sh"

# build_cross NAME TOOLCHAIN: builds everything in build/NAME, which $cross then names.
build_cross() {
    cross=$build/$1
    need_compiler
    need_demo_packages
    provide_sdk 13.0 || skip "the headers of SDK 13.0 are missing"
    quietly cmake -S "$root" -B "$cross" -G Ninja --toolchain "$root/cmake/$2.cmake" -DCMAKE_BUILD_TYPE=None \
        -DCMAKE_C_FLAGS=-O1 -DCUDAToolkit_ROOT="$deps/sdk-13.0" -DCUSEAM_WARNINGS_AS_ERRORS=ON \
        -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    quietly cmake --build "$cross"
}

# Runs each suite, the conformance suite on the host device and on one fake driver, and shows their counts.
run_cross_suites() {
    run_ctest "$cross" --label-exclude fake-device --exclude-regex 'conformance-cuda-(12|future)'
    sed -En 's/^[0-9/]+ Test: (.*)/\1/p; /^[0-9]+ passed, /p' "$cross/Testing/Temporary/LastTest.log" |
        paste - - | grep -v ^runner
}

# says PATTERN COMMAND...: the command must succeed, with a line that matches PATTERN.
says() {
    local pattern=$1 output
    shift
    output=$("$@" 2>&1) || fail "\"$*\" failed: $output"
    grep -Em1 -- "$pattern" <<<"$output" || fail "\"$*\" did not say \"$pattern\": $output"
}
