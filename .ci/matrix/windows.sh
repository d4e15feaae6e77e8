#!/usr/bin/env bash
# Built with mingw, the command, the examples and the suites pass under Wine: on the host device, on a fake
# nvcuda.dll, and with NVIDIA's own NVRTC for Windows.
# shellcheck source=tests/support/cross/cross.sh
source "$(dirname "$0")/../../tests/support/cross/cross.sh"

provide gcc-mingw-w64-x86-64-win32:x86_64-w64-mingw32-gcc wine64 wine || skip "mingw or Wine is missing"
if [[ ! -d $deps/nvrtc-windows ]]; then
    say "fetching with pip into .deps/nvrtc-windows: NVRTC 12.8 for Windows"
    rm -rf "$deps/nvrtc-windows.part"
    pip_install --no-deps --no-compile --platform win_amd64 --target "$deps/nvrtc-windows.part" \
        nvidia-cuda-nvrtc-cu12==12.8.93 || skip "NVRTC for Windows is missing"
    mv "$deps/nvrtc-windows.part" "$deps/nvrtc-windows"
fi
build_cross windows mingw-w64
tidy_files "$cross" 'win32|/support/cross/'

say "only the system's DLLs are needed"
for file in "$cross"/{bin/cuseam.dll,bin/cuseam.exe,lib/cuseam/cuseam-cuda.dll}; do
    imports=$(x86_64-w64-mingw32-objdump -p "$file" | sed -n 's/.*DLL Name: //p')
    if grep -Eiv '^(kernel32|advapi32|msvcrt|api-ms-win-crt-.*|cuseam)\.dll$' <<<"$imports"; then
        fail "$file needs the DLLs above"
    fi
done

export WINEPREFIX=$deps/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe=' LC_ALL=C.UTF-8
unset DISPLAY CUSEAM_DRIVER CUSEAM_NVRTC CUSEAM_PLUGIN_PATH CUSEAM_CACHE_DIR CUDA_HOME CUDA_PATH
system_driver=$WINEPREFIX/drive_c/windows/system32/nvcuda.dll
fake=$cross/lib/fake/cuda-13.0/nvcuda.dll
make_scratch
trap 'wineserver --kill || true; rm -rf "$scratch" "$system_driver" "$cross/scratch"' EXIT

# The server and Wine's services start once, and not on a pipe that a later command waits to see closed.
mkdir -p "$WINEPREFIX"
wineserver --persistent=60 &>"$scratch/wine.log" || true
timeout 300 wineboot &>>"$scratch/wine.log" || fail "Wine does not start: $(<"$scratch/wine.log")"
rm -f "$system_driver"

# A copy of the tree, in a folder whose name no one code page can spell.
home="$scratch/my größe 日本"
mkdir -p "$home"/{bin,lib,work/"my héaders"}
cp "$cross"/bin/{cuseam.dll,cuseam.exe,cuseam-demo.exe,two-processes.exe} "$home/bin"
cp -r "$cross/lib/cuseam" "$home/lib"
cp -r "$cross/share" "$home"
cd "$home/work"
run() { timeout 120 wine "$home/bin/$1.exe" "${@:2}"; }

say "the host device"
says ' 0 failed' run cuseam selftest --device host
says ' 0 wrong words' run two-processes --device host --frames 5

say "a fake driver that CUSEAM_DRIVER names"
CUSEAM_DRIVER=Z:$fake says ' 0 failed' run cuseam selftest --device cuda
CUSEAM_DRIVER=Z:$fake says ' 0 wrong words' run two-processes --device cuda --frames 5

say "a driver is taken from System32, and not from the working directory, the program's folder or PATH"
cp "$fake" "$home/work"
cp "$fake" "$home/bin"
WINEPATH=Z:$home/work refused 'no NVIDIA driver is installed.*system32/nvcuda.dll' run cuseam selftest --device cuda
cp "$fake" "$system_driver"
says '"driver_path": *"C:/windows/system32/nvcuda.dll"' run cuseam info --json
says ' 0 failed' run cuseam selftest --device cuda
rm "$system_driver"

say "NVRTC is not taken from the working directory"
ln -s "$deps"/nvrtc-windows/nvidia/cuda_nvrtc/bin/*.dll .
echo '#define FACTOR 2' >"my héaders/фактор.h"
printf '#include "фактор.h"\nextern "C" __global__ void scale(float *x) { *x *= FACTOR; }\n' >"ядро 1.cu"
compile=(run cuseam compile "ядро 1.cu" --arch sm_90 -I '.\my héaders' --json)
refused 'no NVRTC was found' "${compile[@]}"

say "it is found in a wheel, compiles, and fills the cache under LOCALAPPDATA"
export PYTHONPATH=Z:$deps/nvrtc-windows
says '"path": *"C:/users/[^/]*/AppData/Local/cuseam"' run cuseam cache clear --json
says '"cache": *"miss"' "${compile[@]}"
[[ $(head -c 4 "ядро 1.cubin") == $'\177ELF' ]] || fail "the compile wrote no cubin"
says '"cache": *"hit"' "${compile[@]}"
run cuseam compile "ядро 1.cu" --arch sm_90 -I "my héaders" -o - | cmp - "ядро 1.cubin"
echo '#define FACTOR 3' >"my héaders/фактор.h"
says '"cache": *"miss"' "${compile[@]}"
CUSEAM_DRIVER=Z:$fake says 'julia.cu for sm_90' run cuseam-demo --device cuda

cd "$root"
run_cross_suites
