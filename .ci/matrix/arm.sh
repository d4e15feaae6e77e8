#!/usr/bin/env bash
# Built for 64-bit Arm, the layout checks, the self-test and the conformance suite pass under qemu.
# shellcheck source=tests/support/cross/cross.sh
source "$(dirname "$0")/../../tests/support/cross/cross.sh"

provide gcc-aarch64-linux-gnu:aarch64-linux-gnu-gcc libc6-dev-arm64-cross qemu-user:qemu-aarch64 ||
    skip "the Arm compiler or qemu is missing"
build_cross arm aarch64
tidy_files "$cross" '/support/cross/runner_posix'

make_scratch
export CUSEAM_CACHE_DIR=$scratch/cache
selftest=(timeout 120 qemu-aarch64 -L /usr/aarch64-linux-gnu "$cross/bin/cuseam" selftest)
says ' 0 failed' "${selftest[@]}" --device host
CUSEAM_DRIVER=$cross/lib/fake/cuda-13.0/libcuda.so.1 says ' 0 failed' "${selftest[@]}" --device cuda
run_cross_suites
