# shellcheck shell=bash
# The ABI checks. Each takes the root of a source tree or a built library, so that it can be tried on a
# broken copy. The record is always this checkout's.
# shellcheck source=.ci/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../.ci/common.sh"
recorded=$root/tests/abi/recorded

need_compiler
provide abigail-tools:abidiff clang gcc python3 || skip "libabigail or clang is missing"
make_scratch

describe() { python3 "$root/tests/abi/describe.py" "$1" "$2/include-public" "${@:3}"; }

# build_core SOURCE BUILD_DIR [OPTION...]: only the core, with the debug information that abidw reads.
build_core() {
    quietly cmake -S "$1" -B "$2" -G Ninja -DCMAKE_C_COMPILER=gcc -DCMAKE_BUILD_TYPE=Debug \
        -DCUSEAM_BUILD_TESTS=OFF -DCUSEAM_BUILD_EXAMPLES=OFF -DCUSEAM_BUILD_PLUGIN_CUDA=OFF "${@:3}" &&
        quietly cmake --build "$2" --target cuseam
}

# build_plugin SOURCE FILE [OPTION...]: the example plugin, whose one export leads to every type of the table.
build_plugin() {
    gcc -std=c11 -g -shared -fPIC -fvisibility=hidden -I"$1/include-public" "$root/examples/plugin/toy.c" \
        -o "$2" "${@:3}"
}

dump_abi() {
    abidw --suppressions "$root/tests/abi/private_types.ini" --exported-interfaces-only --drop-undefined-syms \
        --no-architecture --no-corpus-path --no-comp-dir-path --no-elf-needed --no-show-locs --short-locs \
        --no-parameter-names --type-id-style hash "$1"
}

# check_abidiff LIBRARY core|plugin
check_abidiff() {
    dump_abi "$1" >"$scratch/now.abi" &&
        abidiff --no-default-suppression --leaf-changes-only "$recorded/$2.abi" "$scratch/now.abi"
}

# check_frozen SOURCE [COMPILER]
check_frozen() { "${2:-gcc}" -std=c11 -I"$1/include-public" -fsyntax-only "$root/tests/abi/frozen.c"; }

# check_all_recorded SOURCE: nothing was added to the headers without being frozen and exported.
check_all_recorded() {
    describe frozen "$1" | diff "$recorded/frozen.inc" - &&
        describe exports "$1" "$root/cmake/core.map" | diff "$root/cmake/core.map" -
}

exports_of() { nm --dynamic --defined-only --with-symbol-versions "$1" | awk '$2 != "A" { print $3 }' | sort; }

check_core_exports() {
    awk '/^CUSEAM_/ { version = $1 } /cuseam_.*;/ { sub(";", ""); print $1 "@@" version }' "$root/cmake/core.map" |
        sort | diff - <(exports_of "$1")
}

check_plugin_exports() { echo cuseam_plugin_entry | diff - <(exports_of "$1"); }
