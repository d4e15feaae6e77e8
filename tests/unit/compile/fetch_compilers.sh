#!/bin/sh
# Installs the real compilers that the compile tests use, each in its own folder: DEPS/nvrtc-LAYOUT-VERSION.
# One that is there is left alone. One that cannot be fetched is reported, and its tests are skipped.
set -u
deps=${1:-"$(dirname "$0")/../../../.deps"}
mkdir -p "$deps" && deps=$(cd "$deps" && pwd -P) || exit 1
status=0

from_conda() {
    prefix=$1
    shift
    micromamba create --yes --quiet --no-deps --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

from_pip() {
    prefix=$1
    shift
    python3 -m pip install --quiet --no-deps --no-compile --target "$prefix/lib/python3.12/site-packages" "$@"
}

# fetch_as NAME INSTALLER PACKAGE...
fetch_as() {
    name=$1
    installer=$2
    shift 2
    [ -e "$deps/$name/complete" ] && return
    if [ "$installer" = from_conda ] && ! command -v micromamba >/dev/null; then
        echo "$name needs micromamba, which is not installed; the tests that need it will be skipped"
        return
    fi
    echo "fetching $name into $deps"
    rm -rf "${deps:?}/$name"
    if "$installer" "$deps/$name" "$@"; then
        touch "$deps/$name/complete"
    else
        echo "could not install $name; the tests that need it will be skipped" >&2
        status=1
    fi
}

fetch() {
    layout=$1
    version=$2
    shift 2
    fetch_as "nvrtc-$layout-$version" "from_$layout" "$@"
}

case $(uname -m) in
aarch64) platform=linux-aarch64 ;;
*) platform=linux-64 ;;
esac

fetch conda 12.0 cuda-nvrtc=12.0.76 "cuda-cudart-dev_$platform=12.0.107" "cuda-cccl_$platform=12.0.90" \
    "cuda-nvcc-dev_$platform=12.0.76"
fetch pip 12.8 nvidia-cuda-nvrtc-cu12==12.8.93 nvidia-cuda-runtime-cu12==12.8.90 \
    nvidia-cuda-cccl-cu12==12.8.90 nvidia-cuda-nvcc-cu12==12.8.93
fetch pip 13.0 nvidia-cuda-nvrtc==13.0.88 nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85 \
    nvidia-cuda-crt==13.0.88
fetch conda 13.2 cuda-nvrtc=13.2 "cuda-cudart-dev_$platform=13.2" "cuda-cccl_$platform=13.2" \
    "cuda-crt-dev_$platform=13.2"
# With no headers but those inside it.
fetch pip 13.3 nvidia-cuda-nvrtc==13.3.33
# It reads the command's fatbins.
fetch_as cuobjdump from_pip nvidia-cuda-cuobjdump==13.4.92
exit $status
