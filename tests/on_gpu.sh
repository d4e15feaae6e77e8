#!/usr/bin/env bash
# Usage: tests/on_gpu.sh BUILD_DIR
# Runs every suite that can use a real GPU, and every example, on the first CUDA device. The build tree may be
# a copy from another machine. Some tests watch the GPU's free memory, so nothing else should be using it.
set -u
if [[ $# -ne 1 || ! -d $1/bin ]]; then
    echo "usage: $0 BUILD_DIR" >&2
    exit 2
fi
build=$(cd "$1" && pwd)
scratch=$(mktemp -d) || exit 1
trap 'rm -rf "$scratch"' EXIT
export CUSEAM_TEST_DEVICE=cuda CUSEAM_CACHE_DIR=$scratch/cache
status=0

# suite NAME JOBS
suite() {
    if [[ ! -x $build/bin/test-$1 ]]; then
        echo "== $1: skipped, because it was not built"
        return
    fi
    echo "== $1"
    timeout -k 5 600 "$build/bin/test-$1" --jobs "$2" || status=1
}

for name in conformance compile native cpp opengl life threads model; do suite $name 8; done
for name in process vulkan; do suite $name 1; done
if [[ -x $build/bin/cuseam-soak ]]; then
    echo "== soak"
    timeout -k 5 60 "$build/bin/cuseam-soak" --device cuda --seconds 10 --mib 8 || status=1
else
    echo "== soak: skipped, because it was not built"
fi
timeout -k 5 120 "$build/bin/cuseam" selftest --device cuda || status=1
"$(dirname "$0")/../examples/run_all.sh" "$build" || status=1
exit $status
