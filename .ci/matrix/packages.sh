#!/usr/bin/env bash
# The archives and the Debian packages keep the core, the development files and each plugin apart, and
# work when unpacked together.
# shellcheck source=tests/integration/consumers/consume.sh
source "$(dirname "$0")/../../tests/integration/consumers/consume.sh"
provide dpkg-dev:dpkg-shlibdeps file || skip "Debian's packaging tools are missing"

packages=$scratch/packages
quietly cpack --config "$build/CPackConfig.cmake" -G 'TGZ;DEB' -B "$packages"

if dpkg-deb --field "$packages"/libcuseam1_*.deb Depends | grep -Ei 'cuda|nvidia|nvrtc'; then
    fail "the core's package depends on that"
fi

unpack_archive() { tar -xzf "$packages"/cuseam-*-"$1".tar.gz -C "$prefix"; }

unpack_deb() {
    local -A names=([core]=libcuseam1 [dev]=libcuseam-dev [cuda]=cuseam-plugin-cuda)
    dpkg-deb --extract "$packages/${names[$1]}"_*.deb "$prefix/.."
}

for kind in archive deb; do
    prefix=$scratch/$kind/usr
    mkdir -p "$prefix"
    "unpack_$kind" core
    [[ ! -e $prefix/include && ! -e $prefix/lib/cuseam ]] || fail "the core's $kind holds more than the core"
    quietly on_fake_driver "$prefix/bin/cuseam" selftest --device host
    "unpack_$kind" dev
    build_consumer find-package "$kind-app"
    refused CUSEAM_ERROR_NO_PLUGIN on_fake_driver "$scratch/$kind-app/app" cuda
    "unpack_$kind" cuda
    expect_run "$scratch/$kind-app/app" "$prefix"
done
say "made and tried: $(cd "$packages" && echo ./*.deb ./*.tar.gz)"
