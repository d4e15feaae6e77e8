#!/usr/bin/env bash
# Each installed header compiles alone and without a warning, under gcc and clang, as C11 and C++17. cuseam.hpp does so
# without exceptions and RTTI, also for Windows.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/../common.sh"

need_test_packages
provide gcc g++ clang || skip "gcc or clang is missing"
for sdk in 12.0 13.2; do provide_sdk $sdk || skip "the headers of SDK $sdk are missing"; done

warnings=(-Werror -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wcast-qual -Wundef)
count=0

# check HEADER [OPTION...]. It is included twice, to try its guard.
check() {
    local header=${1#*/} compiler
    shift
    for compiler in {gcc,clang}" -x c -std=c11 -Wstrict-prototypes" {g++,clang++}" -x c++ -std=c++17"; do
        # shellcheck disable=SC2086  # the compiler comes with its options
        printf '#include <%s>\n#include <%s>\nextern int not_empty;\n' "$header" "$header" |
            $compiler "${warnings[@]}" -fsyntax-only -Iinclude-public "$@" - || fail "$header, with $compiler $*"
        count=$((count + 1))
    done
}

for header in include-public/cuseam/*.h; do check "$header"; done
for header in include-native/cuseam/vulkan*.h; do check "$header" -Iinclude-native; done
for sdk in 12.0 13.2; do
    check include-native/cuseam/native.h -Iinclude-native -isystem "$(sdk_include $sdk)"
done
say "$count compiles passed"

provide g++-mingw-w64-x86-64-win32:x86_64-w64-mingw32-g++ || skip "mingw's C++ compiler is missing"
uses=tests/integration/cpp/uses.cpp
for compiler in g++ clang++ x86_64-w64-mingw32-g++; do
    $compiler -std=c++17 -fno-exceptions -fno-rtti "${warnings[@]}" -fsyntax-only -Iinclude-public $uses
done
clang++ -std=c++20 "${warnings[@]}" -fsyntax-only -Iinclude-public -Iinclude-native -isystem "$(sdk_include 13.2)" \
    -include cuseam/native.h $uses
provide_cuda || skip "there are no CUDA headers"
for compiler in g++ clang++; do
    $compiler -std=c++17 "${warnings[@]}" -fsyntax-only -Iinclude-public -isystem "$CUDAToolkit_ROOT/include" \
        -include cuda_fp16.h -include cuda_bf16.h -DWITH_CUDA_TYPES $uses
done
# As in windows-msvc.sh, mingw's C headers stand in for Microsoft's.
clang --driver-mode=cl --target=x86_64-pc-windows-msvc /Zs /X /W4 /WX /std:c++17 /EHs-c- /GR- /clang:-fgnuc-version=12 \
    -D_UCRT -imsvc "$(clang -print-resource-dir)/include" -imsvc /usr/x86_64-w64-mingw32/include -Iinclude-public -- $uses
for compiler in g++ clang++; do tests/integration/cpp/compile_checks.sh $compiler; done
