#!/usr/bin/env bash
# The HIP plugin, built with the real headers of 5.2, 6.2 and 7.1, and the MUSA plugin, built with CUDA's under
# MUSA's names. Each passes the conformance suite on a fake; HIP also meets its real runtimes and compilers.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/../common.sh"

provide libamdhip64-dev:hip/hip_version.h || skip "the HIP headers are missing"
provide_sdk 12.0 || skip "the headers of SDK 12.0 are missing"
pip_install pip || skip "pip is missing"
provide_hip_headers 6.2 &
provide_hip_headers 7.1 &
provide_rocm &
wait
[[ -d $deps/hip-6.2 && -d $deps/hip-7.1 ]] || skip "the headers of HIP 6.2 and 7.1 are missing"
[[ -e $deps/rocm-6.3/complete ]] || skip "hiprtc 6.3 is missing; fetching it needs micromamba"

stand_in=$build/musa-stand-in
mkdir -p "$stand_in/include"
sed -E 's/\bCUDA_/MUSA_/g; s/\bCU(_|[a-z])/MU\1/g; s/\bcu([A-Zu])/mu\1/g; s/__cuda_cuda_h__/__musa_h__/' \
    "$(find "$deps/sdk-12.0/" -name cuda.h -print -quit)" >"$stand_in/include/musa.h"

# The main build has all else that this needs, so these plugins join it for the length of this step.
build_all
trap 'quietly cmake "$build" -DCUSEAM_BUILD_PLUGIN_HIP=OFF -DCUSEAM_BUILD_PLUGIN_MUSA=OFF
    rm -f "$build"/lib/cuseam/cuseam-{hip,hip6,hip7,musa}.so' EXIT
quietly cmake "$build" -DCUSEAM_BUILD_PLUGIN_HIP=ON -DCUSEAM_BUILD_PLUGIN_MUSA=ON -DMUSA_PATH="$stand_in" \
    -DCUSEAM_MORE_ROCM_PATHS="$deps/hip-6.2;$deps/hip-7.1"
build_main all
tidy_files "$build" '/vendors?/'
export CUSEAM_TEST_ROCM=$deps/rocm-6.3
run_ctest "$build" --label-regex vendors

for arch_and_size in 220:128 310:32; do
    cc -E -dM -x c++ "-D__MUSA_ARCH__=${arch_and_size%:*}" plugin-cuda/vendor/kernel_headers/warp.h |
        grep "CUSEAM_WARP_SIZE ${arch_and_size#*:}$" >/dev/null || fail "the warp's size is not as in $arch_and_size"
done
