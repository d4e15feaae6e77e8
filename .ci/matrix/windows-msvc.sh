#!/usr/bin/env bash
# The headers and the product's sources pass clang in MSVC's mode, with GNU extensions refused. Microsoft's own
# headers cannot be had here; mingw's stand in, and need __GNUC__.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/../common.sh"

need_compiler
provide clang mingw-w64-x86-64-dev libvulkan-dev:vulkan/vulkan.h || skip "clang or some headers are missing"
provide_sdk 13.0 || skip "the headers of SDK 13.0 are missing"
make_scratch

# Only these of this machine's headers may be seen.
mkdir "$scratch/include"
ln -s /usr/include/{vulkan,vk_video,xxhash.h} "$scratch/include"
cl=(clang --driver-mode=cl --target=x86_64-pc-windows-msvc /Zs /X /W4 /WX -Wpedantic -Wvla /clang:-fgnuc-version=12
    -Wno-language-extension-token -D_UCRT
    -imsvc "$(clang -print-resource-dir)/include" -imsvc /usr/x86_64-w64-mingw32/include
    -imsvc "$(sdk_include 13.0)" -imsvc "$scratch/include" -Iinclude-public -Iinclude-native)

for header in include-public/cuseam/*.h include-native/cuseam/{native,vulkan}.h; do
    printf '#include <%s>\nextern int not_empty;\n' "${header#*/}" >"$scratch/alone-${header##*/}.c"
done
# os_handle.h declares three of the functions of <windows.h> itself.
printf '#include <%s>\n' windows.h cuseam/cuseam.h >"$scratch/windows-first.c"
printf '#include <%s>\n' cuseam/cuseam.h windows.h >"$scratch/windows-last.c"
"${cl[@]}" /std:c11 -- "$scratch"/*.c
# native.h needs a C++ library, and there is none for this mode.
"${cl[@]}" /std:c++17 /TP -- "$scratch"/{alone-vulkan.h,windows-first,windows-last}.c

# Configuring writes the files that the plugin embeds.
quietly cmake -S . -B "$scratch/build" -G Ninja -DCUDAToolkit_ROOT="$deps/sdk-13.0" -DCUSEAM_BUILD_TESTS=OFF \
    -DCUSEAM_BUILD_EXAMPLES=OFF

# check_files OPTION...: the files that `sources` last listed.
check_files() {
    printf '%s\0' "${files[@]}" | xargs -0 -n 16 -P "$jobs" "${cl[@]}" /std:c11 -DCUSEAM_BUILDING_SHARED "$@" --
    say "${#files[@]} source files passed"
}
sources 'core/*.c' ':!core/base/os/posix'
check_files -Icore
# As in the build, the plugin's headers come before the core's of the same name.
sources 'plugin-cuda/*.c' ':!plugin-cuda/vendor' ':!plugin-cuda/cuda_only.c'
check_files -Iplugin-cuda -Icore -I"$scratch/build/plugin-cuda/embedded/cuseam-cuda" \
    '-DVENDOR_HEADER="vendor/cuda/driver.h"' '-DVENDOR_COMPILER_HEADER="vendor/cuda/compiler.h"'
