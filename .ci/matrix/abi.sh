#!/usr/bin/env bash
# The ABI is the recorded one with any SDK or none, and each check fails on a real break.
# shellcheck source=tests/abi/checks.sh
source "$(dirname "$0")/../../tests/abi/checks.sh"
for sdk in 12.0 13.2; do provide_sdk $sdk || skip "the headers of SDK $sdk are missing"; done
build_all

# A copy, which the second half breaks.
copy=$scratch/source
core=$scratch/build/lib/libcuseam.so
mkdir "$copy" "$scratch/poison"
cp -r CMakeLists.txt cmake core plugin-cuda include-public include-native "$copy"

# The compiler may see an SDK by default, so headers that cannot be compiled stand in front of it.
for header in cuda.h cuda_runtime.h cuda_runtime_api.h cudaTypedefs.h nvrtc.h; do
    echo "#error the core included $header" >"$scratch/poison/$header"
done
build_core "$copy" "$scratch/build" -DCUDAToolkit_ROOT="$scratch/none" -DCMAKE_C_FLAGS="-I$scratch/poison"
build_plugin "$copy" "$scratch/plugin.so"

changed="the ABI is not the recorded one; if docs/abi.md allows the change, run tests/abi/record.sh"
for compiler in gcc clang; do check_frozen "$copy" $compiler || fail "$changed"; done
check_all_recorded "$copy" || fail "$changed"
check_abidiff "$core" core || fail "$changed"
check_abidiff "$scratch/plugin.so" plugin || fail "$changed"
check_core_exports "$build/lib/libcuseam.so" || fail "the core's exports are not those of cmake/core.map"
for plugin in "$build"/lib/cuseam/cuseam-*.so; do
    check_plugin_exports "$plugin" || fail "$plugin exports more than its entry"
    if readelf --dynamic "$plugin" | grep -Ei 'NEEDED.*(cuseam|cuda|nvrtc)'; then fail "$plugin links that"; fi
done
say "frozen layouts, abidiff and the export lists agree with the record"

if ninja -C "$scratch/build" -t deps | grep -Ei '/(cuda|nvrtc)[^/]*\.h|/poison/'; then fail "the core read that"; fi
cp -L "$core" "$scratch/without-sdk.so"
for sdk in 12.0 13.2; do
    build_core "$copy" "$scratch/build" -DCUDAToolkit_ROOT="$deps/sdk-$sdk" -DCUSEAM_BUILD_PLUGIN_CUDA=ON
    cmp "$core" "$scratch/without-sdk.so" || fail "SDK $sdk changes the core"
done
say "the core reads no SDK header, and is the same file with SDK 12.0, 13.2 or none"

# edit FILE SED_SCRIPT: the copy's headers and export list become the real ones, but for this edit.
edit() {
    local file
    for file in include-public/cuseam/*.h cmake/core.map; do
        cmp -s "$file" "$copy/$file" || cp "$file" "$copy/$file"
    done
    sed -Ei "$2" "$copy/$1"
    if cmp -s "$1" "$copy/$1"; then fail "\"$2\" no longer changes $1"; fi
}
headers=include-public/cuseam

edit $headers/status.h 's/(CUSEAM_ERROR_TIMEOUT), 8/\1, 99/'
refused 'value of CUSEAM_ERROR_TIMEOUT' check_frozen "$copy"
edit $headers/copy.h 's/(define CUSEAM_MAX_BATCH_COUNT) .*/\1 5/'
refused 'value of CUSEAM_MAX_BATCH_COUNT' check_frozen "$copy"
edit $headers/handles.h 's/CUSEAM_ALIGNAS_\(4\)//'
refused 'alignment of OpaqueCUdevice' check_frozen "$copy"
edit $headers/copy.h 's/^\} cuseam_copy_range/uint64_t more;&/'
refused 'size of cuseam_copy_range' check_frozen "$copy"
edit $headers/base.h 's/uint32_t cuseam_version/uint64_t cuseam_version/'
refused 'signature of cuseam_version' check_frozen "$copy"

edit $headers/stream.h 's/^\} cuseam_stream_options/uint32_t more, and_more;&/'
check_frozen "$copy" || fail "a struct with a struct_size must be allowed to grow"
refused 'and_more' check_all_recorded "$copy"

edit $headers/plugin.h 's/\*event_sync\)/*swap)/; s/\*event_borrow\)/*event_sync)/; s/\*swap\)/*event_borrow)/'
refused 'offset of cuseam_plugin_table.event_sync' check_frozen "$copy"
build_plugin "$copy" "$scratch/plugin.so"
refused 'event_sync.*offset changed' check_abidiff "$scratch/plugin.so" plugin
build_plugin "$copy" "$scratch/plugin.so" -fvisibility=default -x c - <<<'int leaked;'
refused 'leaked' check_plugin_exports "$scratch/plugin.so"

edit cmake/core.map '/cuseam_free;/d'
build_core "$copy" "$scratch/build"
refused 'cuseam_free@@CUSEAM_1.0' check_core_exports "$core"
refused '\[D\].*cuseam_free\(' check_abidiff "$core" core
edit $headers/stream.h 's/^ *int32_t priority;/int32_t inserted;&/'
refused 'offset of cuseam_stream_options.priority' check_frozen "$copy"
build_core "$copy" "$scratch/build"
refused 'priority.*offset changed' check_abidiff "$core" core
say "each check fails on a real break"
