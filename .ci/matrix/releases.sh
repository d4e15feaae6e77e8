#!/usr/bin/env bash
# Each earlier release, built from git history, works with today's tree: its programs, its plugins, its
# example sources, its processes and its kernel cache.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/../common.sh"

# VERSION COMMIT [SUITE/TEST...]. The tests are those of the release's conformance suite that expect a call
# to be refused which is allowed today. They are left out.
releases=(
    "1.0 ca058f72a8c25ab041bd77183bc75b2b933d9374 memory/in_stream_order_lasts_until_its_work_is_done compile/lists_the_kernels_when_a_name_is_missing graphs/refuse_what_cannot_be_captured_and_the_capture_survives external/a_bad_image_is_refused_by_name"
)

# build_program FILE SOURCE BUILD_DIR NAME: builds BUILD_DIR/bin/NAME with that tree's headers and core.
build_program() {
    cc -std=c11 -Wall -Wextra -Werror -I"$2/include-public" "$1" -o "$3/bin/$4" -L"$3/lib" -lcuseam \
        -Wl,-rpath,\$ORIGIN/../lib
}

# build_release VERSION COMMIT: sets $old_source and $old_build, which are kept for the next run.
build_release() {
    local folder=$build/releases/$1-${2:0:12}
    old_source=$folder/source old_build=$folder/build
    if [[ ! -d $old_source ]]; then
        rm -rf "$folder"
        mkdir -p "$old_source.part"
        git archive "$2" | tar -x -C "$old_source.part"
        mv "$old_source.part" "$old_source"
    fi
    # The build type None does not optimize, which is much faster to compile. Without stb no picture is saved.
    quietly cmake -S "$old_source" -B "$old_build" -G Ninja -DCMAKE_BUILD_TYPE=None -DCUSEAM_STB_INCLUDE_DIR=OFF \
        -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    quietly cmake --build "$old_build" --target cuseam-cli cuseam-cuda cuseam-toy cuseam-demo two-processes \
        test-conformance
    if grep -q /examples/vulkan-frames/main.c "$old_build/compile_commands.json"; then
        quietly cmake --build "$old_build" --target test-vulkan
    fi
    # The example plugin has too few slots for the command's self-test, but enough for this program.
    build_program "$(find "$old_source/tests" -path '*/consumers/app.c')" "$old_source" "$old_build" consumer
}

# assemble PROGRAMS CORE PLUGINS, each "old" or "today": sets $tree to a build tree with those parts. Programs
# find the core, and the core its plugins, relative to their real paths, so these are copies and not links.
assemble() {
    local -A from=([old]=$old_build [today]=$build)
    local program
    tree=$work/$1-programs_$2-core_$3-plugins
    mkdir -p "$tree/bin" "$tree/lib/cuseam"
    for program in cuseam consumer cuseam-demo two-processes vulkan-frames test-conformance test-vulkan; do
        [[ ! -f ${from[$1]}/bin/$program ]] || cp "${from[$1]}/bin/$program" "$tree/bin"
    done
    ln -s "${from[$1]}/share" "$tree/share"
    cp -L "${from[$2]}/lib/libcuseam.so.1" "$tree/lib"
    cp "${from[$3]}/lib/cuseam/cuseam-cuda.so" "${from[$3]}/examples/plugin/cuseam-toy.so" "$tree/lib/cuseam"
    ln -s "$build/lib/fake" "$tree/lib/fake"
    [[ $(ldd "$tree/bin/cuseam") == *"libcuseam.so.1 => $tree/"* ]] || fail "$tree/bin/cuseam loads another core"
}

# run [VARIABLE=VALUE...] COMMAND...: with a time limit, and where what it writes does no harm.
run() { (cd "$work" && timeout -k 5 300 env "$@" </dev/null); }

# passes [VARIABLE=VALUE...] COMMAND...
passes() { quietly run "$@" || fail "with release $version this failed: $*"; }

# together COMMAND... -- COMMAND...: runs both at once, and fails once both have ended if either failed.
together() {
    local first=() first_id second_id status=0
    while [[ $1 != -- ]]; do first+=("$1") && shift; done
    "${first[@]}" &
    first_id=$!
    "${@:2}" &
    second_id=$!
    wait $first_id || status=1
    wait $second_id || status=1
    return $status
}

# json_value KEY: prints that key of the object on standard input.
json_value() { python3 -c 'import json, sys; print(json.load(sys.stdin)[sys.argv[1]])' "$1"; }

# run_suite NAME PATTERN [VARIABLE=VALUE...]: runs the tests of $tree that match, and says how many did.
run_suite() {
    local log=$work/suite.log passed skipped
    if ! run "${@:3}" "$tree/bin/test-$1" --filter "$2" --jobs $((2 * jobs)) --verbose --color=never &>"$log"; then
        grep -Ev '^\[(RUN |PASS|SKIP)\]|^\[====\] Running' "$log" >&2
        fail "with release $version this failed: ${*:3} $tree/bin/test-$1"
    fi
    passed=$(grep -c '^\[PASS\]' "$log") || true
    skipped=$(grep '^\[SKIP\]' "$log" | grep -vc 'Test is disabled') || true
    ((passed + skipped)) || fail "no test of $tree/bin/test-$1 matches $2"
    echo "test-$1 ${3:-$2}: $passed passed, $skipped skipped"
}

# check_programs DEVICE...: the command and the quick examples of $tree.
check_programs() {
    local device
    passes "$tree/bin/cuseam" info
    [[ $(run "$tree/bin/consumer" toy) == *'received: there and back'* ]] ||
        fail "with release $version the example plugin fails in $tree"
    for device; do
        passes "$tree/bin/cuseam" selftest --device "$device"
        passes "$tree/bin/two-processes" --device "$device" --frames 2
    done
}

# The examples of $tree that draw a 4K picture, which takes the CPU seconds.
check_slow_examples() {
    together passes "$tree/bin/cuseam-demo" --device host -- passes "$tree/bin/cuseam-demo" --device cuda
    if [[ -f $tree/bin/test-vulkan ]]; then
        # This test runs vulkan-frames, after it has given the fake GPU the UUID of a Vulkan device.
        run_suite vulkan example/finds_no_wrong_word
    else
        say "skipped: vulkan-frames, which was not built"
    fi
}

# Every example file that the release's own build would compile on this machine.
check_example_sources() {
    local nvcc files includes=(-I"$root/include-public" -I"$root/include-native")
    mapfile -t files < <(sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "$old_build/compile_commands.json" |
        grep -F "$old_source/examples/")
    ((${#files[@]})) || fail "release $version's build lists no example"
    cc -std=c11 -D_GNU_SOURCE -Wall -Wextra -Werror -fsyntax-only "${includes[@]}" -I"$old_source/examples" \
        -I"$old_source/examples/common" -isystem "$CUDAToolkit_ROOT/include" "${files[@]}" ||
        fail "release $version's examples do not compile against today's headers"
    if grep -qx 'CUSEAM_NVCC_RESULT:INTERNAL=0' "$old_build/CMakeCache.txt"; then
        nvcc=$(sed -n 's/^CUSEAM_NVCC:FILEPATH=//p' "$old_build/CMakeCache.txt")
        passes "$nvcc" -std=c++17 -arch=compute_75 --ptx "${includes[@]}" "$old_source/examples/nvcc/saxpy.cu"
    else
        say "skipped: the nvcc example's source, for want of nvcc"
    fi
}

# share DEVICE LISTENERS_BUILD_DIR OTHER_BUILD_DIR
share() {
    together passes "$2/bin/release-peer" listen "$1" socket -- passes "$3/bin/release-peer" connect "$1" socket
}

check_sharing() {
    local device
    build_program tests/abi/release_peer.c "$old_source" "$old_build" release-peer
    build_program tests/abi/release_peer.c "$root" "$build" release-peer
    for device in host cuda; do
        share $device "$old_build" "$build"
        share $device "$build" "$old_build"
    done
}

# compile BUILD_DIR NUMBER OUTPUT PATTERN: compiles a kernel that holds the number. What the cache did must
# match the pattern, and the code must be that kernel's.
compile() {
    local report
    report=$(run "$1/bin/cuseam" compile kernel.cu --arch sm_75 --ptx -D "NUMBER=$2" -o "$3" --json) ||
        fail "$1/bin/cuseam cannot compile in a cache that release $version used: $report"
    [[ $(json_value cache <<<"$report") =~ ^($4)$ ]] || fail "$1/bin/cuseam should report a cache $4: $report"
    grep -qw "$2" "$work/$3" || fail "$1/bin/cuseam gave another kernel's code for $2"
}

# cache_count BUILD_DIR
cache_count() { run "$1/bin/cuseam" cache info --json | json_value entries; }

# Today's compiler may serve the release's entries or compile again, so either is accepted.
check_cache() {
    local -x CUSEAM_CACHE_DIR=$work/shared-cache
    local size
    echo '#define VALUE NUMBER' >"$work/value.h"
    printf '#include "value.h"\n__global__ void store(int *to) { *to = VALUE; }\n' >"$work/kernel.cu"
    compile "$old_build" 70001 old.ptx miss
    compile "$old_build" 70002 old.ptx miss
    size=$(cat "$CUSEAM_CACHE_DIR"/*.kernel | wc -c)
    [[ $(cache_count "$build") == 2 && $(run "$build/bin/cuseam" cache info --json | json_value size) == "$size" ]] ||
        fail "today's command does not count release $version's 2 entries of $size bytes"

    compile "$build" 70001 today.ptx miss
    compile "$build" 70001 today.ptx hit
    compile "$old_build" 70001 old.ptx 'hit|miss'
    compile "$old_build" 70002 old.ptx hit
    together compile "$old_build" 70003 old.ptx 'hit|miss' -- compile "$build" 70003 today.ptx 'hit|miss'
    [[ $(cache_count "$old_build") == "$(cache_count "$build")" ]] ||
        fail "release $version and today's command count the cache differently"

    passes "$build/bin/cuseam" cache clear
    if compgen -G "$CUSEAM_CACHE_DIR/*.kernel"; then fail "today's command did not clear those entries"; fi
    compile "$old_build" 70002 old.ptx miss
}

# check_release VERSION COMMIT [SUITE/TEST...]
check_release() {
    local outdated_tests
    version=$1 work=$scratch/$1
    outdated_tests=$(IFS='|' && echo "${*:3}")
    mkdir "$work"
    say "building release $version"
    build_release "$1" "$2"

    say "$version's programs on today's core, with its own plugins and with today's"
    assemble old today old
    check_programs cuda
    assemble old today today
    check_programs host cuda
    check_slow_examples
    say "$version's conformance suite on today's core and plugin"
    run_suite conformance "!(${outdated_tests:-none})" CUSEAM_TEST_DEVICE=host
    run_suite conformance "!(${outdated_tests:-none})" CUSEAM_TEST_DEVICE=cuda
    say "today's plugins on $version's core"
    assemble old old today
    check_programs cuda
    say "today's conformance suite on today's core with $version's plugin"
    assemble today today old
    run_suite conformance '*' CUSEAM_TEST_DEVICE=cuda CUSEAM_TEST_PLUGIN_RELEASE="$version"
    say "$version's example sources against today's headers"
    check_example_sources
    say "memory, timelines and OS handles between a process of $version and one of today"
    check_sharing
    say "a kernel cache that $version filled"
    check_cache
}

available=()
for release in "${releases[@]}"; do
    read -r version commit _ <<<"$release"
    if git cat-file -e "$commit^{commit}" 2>/dev/null; then
        available+=("$release")
    else
        say "skipped: release $version, because git finds no commit $commit here"
    fi
done
# No set-up can give an export or a shallow clone its history.
((${#available[@]})) || exit $impossible_code

build_all
make_scratch
unset CUSEAM_PLUGIN_PATH CUSEAM_FAKE CUSEAM_TEST_PLUGIN_RELEASE CUSEAM_TEST_MAX_DRIVER
# Always today's fake driver: today's plugin may ask for more than a release's fake knows.
export CUSEAM_DRIVER=$build/lib/fake/cuda-13.0/libcuda.so.1 CUSEAM_CACHE_DIR=$scratch/cache
for release in "${available[@]}"; do
    read -ra fields <<<"$release"
    check_release "${fields[@]}"
done
