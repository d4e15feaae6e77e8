#!/bin/bash
# Usage: examples/run_all.sh BUILD_DIR
# Runs every example that was built, and says which passed, failed or were skipped. It fails if one failed.
# EXAMPLE_TIMEOUT is each one's limit in seconds (default 120), and PYTHON the interpreter that has PyTorch.
set -u
if [ $# -ne 1 ] || [ ! -d "$1/bin" ]; then
    echo "usage: $0 BUILD_DIR" >&2
    exit 2
fi
build=$(cd "$1" && pwd)
python=${PYTHON:-python3}
passed=0 failed=0 skipped=0

# What the examples write, kernel cache included, goes to a folder that is removed.
scratch=$(mktemp -d) || exit 1
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit 1
export CUSEAM_CACHE_DIR=$scratch/cache
# All of NCCL's ranks are in one process, so it needs no network.
export NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 NCCL_RAS_ENABLE=0

skip() {
    echo "skipped  $1${2:+: $2}"
    skipped=$((skipped + 1))
}

run() {
    local name=$1 code
    shift
    timeout -k 5 "${EXAMPLE_TIMEOUT:-120}" "$@" >"$scratch/log" 2>&1 </dev/null
    code=$?
    case $code in
    0) echo "passed   $name" && passed=$((passed + 1)) ;;
    77) skip "$name" ;;
    *) echo "FAILED   $name: exit code $code" && failed=$((failed + 1)) ;;
    esac
    sed 's/^/    /' "$scratch/log"
}

run_program() {
    if [ -x "$2" ]; then
        run "$1" "$2"
    else
        skip "$1" "not built"
    fi
}

run_program demo "$build/bin/cuseam-demo"
run_program two-processes "$build/bin/two-processes"
run_program vulkan-frames "$build/bin/vulkan-frames"
run_program opengl-frames "$build/bin/opengl-frames"
for name in decode reduction cublas nccl nvcc; do
    run_program "$name" "$build/bin/example-$name"
done
# Its kernels are inside it, so it is given no compiler to find.
CUSEAM_NVRTC=$scratch/no-nvrtc run_program embedded "$build/bin/example-embedded"

script=$build/share/examples/with_pytorch.py
if [ ! -f "$script" ]; then
    skip python "not built"
elif ! command -v "$python" >/dev/null; then
    skip python "$python was not found"
else
    run python "$python" "$script" "$build/lib/libcuseam.so.1"
fi

echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ]
