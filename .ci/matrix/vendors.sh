#!/usr/bin/env bash
# The HIP plugin, built with the real headers, and the MUSA plugin, built with CUDA's under MUSA's names. Both
# pass the conformance suite on a fake; HIP also meets its real runtime and compiler.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/../common.sh"

provide libamdhip64-dev:hip/hip_version.h || skip "the HIP headers are missing"
provide_sdk 12.0 || skip "the headers of SDK 12.0 are missing"

stand_in=$build/musa-stand-in
mkdir -p "$stand_in/include"
sed -E 's/\bCUDA_/MUSA_/g; s/\bCU(_|[a-z])/MU\1/g; s/\bcu([A-Zu])/mu\1/g; s/__cuda_cuda_h__/__musa_h__/' \
    "$(find "$deps/sdk-12.0/" -name cuda.h -print -quit)" >"$stand_in/include/musa.h"

# The main build has all else that this needs, so the two plugins join it for the length of this step.
build_all
trap 'quietly cmake "$build" -DCUSEAM_BUILD_PLUGIN_HIP=OFF -DCUSEAM_BUILD_PLUGIN_MUSA=OFF
    rm -f "$build"/lib/cuseam/cuseam-{hip,musa}.so' EXIT
quietly cmake "$build" -DCUSEAM_BUILD_PLUGIN_HIP=ON -DCUSEAM_BUILD_PLUGIN_MUSA=ON -DMUSA_PATH="$stand_in"
build_main all
tidy_files "$build" '/vendors?/'
run_ctest "$build" --label-regex vendors

echo '__global__ void nothing() {}' >"$stand_in/nothing.cu"
CUSEAM_CACHE_DIR=$stand_in/cache "$build/bin/cuseam" compile "$stand_in/nothing.cu" --arch gfx90a \
    -o "$stand_in/nothing.hsaco"
