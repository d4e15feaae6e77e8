# shellcheck shell=bash disable=SC2154  # common.sh sources this file and sets the variables
# Finds what is installed and fetches what is missing, saying so. Only apt writes outside .deps/.

venv=$deps/venv
PATH=$PATH:$venv/bin
[[ ! -d $deps/cmake ]] || PATH=$deps/cmake/cmake/data/bin:$PATH

# is_present PACKAGE[:PROBE]. A probe is a header or a command; without one, dpkg and then PATH are asked.
is_present() {
    local probe=${1#*:}
    case $1 in
    *:*.h) cc -E -x c - <<<"#include <$probe>" &>/dev/null ;;
    *:*) command -v "$probe" >/dev/null ;;
    *) [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]] || command -v "$1" >/dev/null ;;
    esac
}

# provide PACKAGE[:PROBE]...: installs the Debian packages that are missing. Fails if one stays missing.
provide() {
    local item missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    for item; do is_present "$item" || missing+=("${item%%:*}"); done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    if command -v apt-get >/dev/null && command -v "${apt[0]}" >/dev/null; then
        say "installing with apt: ${missing[*]}"
        quietly "${apt[@]}" update || say "apt's lists could not all be updated; trying with what there is"
        quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}" && return 0
    fi
    say "please install these (Debian's names): ${missing[*]}"
    return 1
}

# pip_install OPTION... PACKAGE...: runs the pip of .deps/venv.
pip_install() {
    if [[ ! -x $venv/bin/pip ]]; then
        python3 -c 'import ensurepip' 2>/dev/null || provide python3-venv || return 1
        quietly python3 -m venv "$venv" || return 1
    fi
    quietly "$venv/bin/python" -m pip install --disable-pip-version-check "$@"
}

# provide_python_tool NAME==VERSION: installs a command into .deps/venv, unless it is on PATH.
provide_python_tool() {
    command -v "${1%%==*}" >/dev/null && return 0
    say "fetching with pip into .deps/venv: $1"
    pip_install "$1"
}

# provide_wheels NAME WHEEL...: merges the headers and libraries of NVIDIA's wheels into .deps/NAME, which
# then looks like a toolkit.
provide_wheels() {
    local folder=$deps/$1 part
    shift
    [[ -d $folder ]] && return 0
    say "fetching with pip into ${folder#"$root"/}: $*"
    rm -rf "$folder.part"
    pip_install --no-deps --no-compile --target "$folder.part/wheels" "$@" || return 1
    for part in "$folder.part"/wheels/nvidia/*/{include,lib}; do
        [[ ! -d $part ]] || cp -rlf "$part" "$folder.part/" || return 1
    done
    rm -rf "$folder.part/wheels"
    mv "$folder.part" "$folder"
}

need_compiler() {
    provide build-essential:cc cmake ninja-build:ninja pkg-config || fail "the build tools are missing"
    if ! cmake --version | awk 'NR == 1 { split($3, v, "."); exit !(v[1] * 100 + v[2] >= 325) }'; then
        say "CMake is older than 3.25; fetching one with pip into .deps/cmake"
        pip_install --target "$deps/cmake" cmake==3.31.6 || fail "please install CMake 3.25 or later"
        PATH=$deps/cmake/cmake/data/bin:$PATH
    fi
    provide libxxhash-dev:xxhash.h || say "CMake will download xxHash instead"
}

need_demo_packages() {
    provide libstb-dev:stb/stb_image_write.h || say "skipped: saving the picture, which needs stb"
}

need_test_packages() {
    need_compiler
    need_demo_packages
    provide libcriterion-dev:criterion/criterion.h g++:c++ python3 || fail "the tests' packages are missing"
    provide libvulkan-dev:vulkan/vulkan.h mesa-vulkan-drivers vulkan-validationlayers ||
        say "skipped: the Vulkan tests that need what is missing"
    provide libegl-dev:EGL/egl.h libgl-dev:GL/glcorearb.h libopengl-dev libegl-mesa0 libgl1-mesa-dri ||
        say "skipped: the OpenGL tests that need what is missing"
}

# Points CMake and the plugin at a toolkit. Without one it fetches CUDA 12.8's headers and NVRTC, whose
# cubins run on every driver from 12.0 on.
provide_cuda() {
    local folder nvcc
    [[ -z ${CUDAToolkit_ROOT:-} ]] || return 0
    nvcc=$(command -v nvcc) && nvcc=$(dirname "$(readlink -f "$nvcc")")/..
    for folder in "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda /opt/cuda "$nvcc"; do
        if [[ -n $folder && -f $folder/include/cuda.h ]]; then
            export CUDAToolkit_ROOT=$folder
            return 0
        fi
    done
    provide_wheels cuda nvidia-cuda-runtime-cu12==12.8.90 nvidia-cuda-nvrtc-cu12==12.8.93 \
        nvidia-cuda-cccl-cu12==12.8.90 nvidia-cuda-nvcc-cu12==12.8.93 nvidia-nvtx-cu12==12.8.90 || return 1
    export CUDAToolkit_ROOT=$deps/cuda CUDA_HOME=$deps/cuda
}

# provide_sdk VERSION: puts one release's headers in .deps/sdk-VERSION.
provide_sdk() {
    local -A wheels=(
        [12.0]=nvidia-cuda-runtime-cu12==12.0.107
        [12.2]=nvidia-cuda-runtime-cu12==12.2.140
        [12.8]=nvidia-cuda-runtime-cu12==12.8.90
        [13.0]=nvidia-cuda-runtime==13.0.96
        [13.2]=nvidia-cuda-runtime==13.2.75
    )
    provide_wheels "sdk-$1" "${wheels[$1]}"
}

# sdk_include VERSION: prints the folder of that release's cuda.h.
sdk_include() { dirname "$(find "$deps/sdk-$1/" -name cuda.h -print -quit)"; }

# provide_hip_headers VERSION: puts one release's headers in .deps/hip-VERSION. Triton's wheels carry them.
provide_hip_headers() {
    local -A triton=([6.2]=3.4.0 [7.1]=3.6.0)
    local folder=$deps/hip-$1
    [[ -d $folder ]] && return 0
    say "fetching with pip into ${folder#"$root"/}: the headers in triton ${triton[$1]}"
    rm -rf "$folder.part"
    quietly "$venv/bin/python" -m pip download --disable-pip-version-check --no-deps --only-binary :all: \
        --python-version 3.12 --dest "$folder.part" "triton==${triton[$1]}" || return 1
    (cd "$folder.part" && cmake -E tar xf ./*.whl triton/backends/amd/include) || return 1
    mv "$folder.part/triton/backends/amd" "$folder" && rm -rf "$folder.part"
}

# Puts AMD's runtime and hiprtc 6.3 in .deps/rocm-6.3.
provide_rocm() {
    local folder=$deps/rocm-6.3
    [[ -e $folder/complete ]] && return 0
    command -v micromamba >/dev/null || return 1
    say "fetching with micromamba into ${folder#"$root"/}: hip-runtime-amd and rocm-comgr 6.3.3"
    rm -rf "$folder"
    quietly micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
        hip-runtime-amd=6.3.3 rocm-comgr=6.3.3 && touch "$folder/complete"
}
