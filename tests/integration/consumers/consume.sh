# shellcheck shell=bash
# Builds and runs the consumer projects outside the checkout. Sourcing it installs the main build and then
# moves it to $prefix.
# shellcheck source=.ci/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../../.ci/common.sh"

build_all
make_scratch
prefix=$scratch/moved
quietly cmake --install "$build" --prefix "$scratch/installed"
mv "$scratch/installed" "$prefix"
cp -r tests/integration/consumers examples/plugin "$scratch"

# build_project SOURCE NAME [OPTION...]: builds in $scratch/NAME, against $prefix unless an option says otherwise.
build_project() {
    quietly cmake -S "$1" -B "$scratch/$2" -G Ninja -DCMAKE_PREFIX_PATH="$prefix" "${@:3}" &&
        quietly cmake --build "$scratch/$2"
}

# build_consumer PROJECT NAME [OPTION...]
build_consumer() { build_project "$scratch/consumers/$1" "${@:2}"; }

# on_fake_driver [VARIABLE=VALUE...] COMMAND...: from another folder, and with nothing else in the environment.
on_fake_driver() { (cd / && env -i CUSEAM_DRIVER="$build/lib/fake/cuda-13.0/libcuda.so.1" "$@"); }

# expect_below LABEL FOLDER OUTPUT: the output's line "LABEL: PATH" names a file below the folder.
expect_below() {
    local path
    path=$(sed -n "s/^$1: //p" <<<"$3")
    [[ $(realpath "$path") == "$(realpath "$2")"/* ]] || fail "the $1 is \"$path\", which is not below $2"
}

# expect_run APP FOLDER [SELECTOR]: app.c works, with a plugin that it found by itself below the folder.
expect_run() {
    local output
    output=$(on_fake_driver "$1" "${3:-cuda}")
    grep -qx 'received: there and back' <<<"$output" || fail "$1 printed: $output"
    expect_below plugin "$2" "$output"
}

expect_no_cuda_library() {
    if readelf --dynamic "$@" | grep -Ei 'NEEDED.*(cuda|nvrtc)'; then fail "one of $* links that"; fi
}
