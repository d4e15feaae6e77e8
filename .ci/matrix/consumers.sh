#!/usr/bin/env bash
# Every usual way in, built outside the checkout and run on the fake driver.
# shellcheck source=tests/integration/consumers/consume.sh
source "$(dirname "$0")/../../tests/integration/consumers/consume.sh"
provide git make || skip "git or make is missing"

# expect_no_cuda NAME: CUDA is in none of the project's cache entries, commands, headers or libraries.
expect_no_cuda() {
    if {
        grep -v '^CMAKE_' "$scratch/$1/CMakeCache.txt"
        ninja -C "$scratch/$1" -t commands app
        ninja -C "$scratch/$1" -t deps
    } | grep -Ei 'cuda|nvrtc'; then fail "$1 got that from cuseam"; fi
    expect_no_cuda_library "$scratch/$1/app" "$prefix/lib/libcuseam.so"
}

# expect_kernels NAME VALUE: the kernels project's program has all its text, and its launches are checked.
expect_kernels() {
    local output line
    output=$(on_fake_driver CUSEAM_NVRTC=/none "$scratch/$1/kernels")
    for line in "text: a b'c\"d\$e#f;g,h[i \$<1:x> \${y} \`z\`;\$#" "value: $2" 'but the kernel takes 1'; do
        grep -qF "$line" <<<"$output" || fail "$1/kernels printed: $output"
    done
}

# expect_kernels_follow_a_header NAME: they are compiled again after an edit, and only then.
expect_kernels_follow_a_header() {
    expect_kernels "$1" 42
    if cmake --build "$scratch/$1" | grep 'Compiling the kernels'; then fail "$1 did that with no change"; fi
    echo '#define VALUE 76' >"$(find "$scratch/$1" -name value.h)"
    quietly cmake --build "$scratch/$1"
    expect_kernels "$1" 77
}

export CUSEAM_CACHE_DIR=$scratch/cache

say "find_package on a moved tree"
if grep -rIlF -e "$root" -e "$scratch" "$prefix"; then fail "those files hold an absolute path"; fi
on_fake_driver "$prefix/bin/cuseam" selftest --device cuda >/dev/null
build_consumer find-package found
expect_run "$scratch/found/app" "$prefix"
expect_no_cuda found
if ninja -C "$scratch/found" -t commands app | grep -e ' -D'; then fail "cuseam::cuseam brings a define"; fi
quietly cmake --build "$scratch/found" --target sync-stream
refused 'incompatible type' cmake --build "$scratch/found" --target sync-event

say "COMPONENTS native and vulkan"
build_consumer native native
on_fake_driver "$scratch/native/app"
expect_no_cuda_library "$scratch/native/app"
refused 'needs cuda.h' build_consumer native no-sdk -DCUDAToolkit_ROOT="$scratch/none"
build_consumer vulkan vulkan
expect_run "$scratch/vulkan/app" "$prefix"
expect_no_cuda vulkan

say "cuseam_add_kernels"
build_consumer kernels kernels
expect_kernels_follow_a_header kernels
build_consumer kernels kernels-by-make -G 'Unix Makefiles'
expect_kernels_follow_a_header kernels-by-make
if [[ -x $build/bin/example-nvcc ]]; then
    build_consumer kernels kernels-by-nvcc -DWITH_NVCC=ON
    expect_kernels_follow_a_header kernels-by-nvcc
else
    say "skipped: cuseam_add_kernels with NVCC, because no working nvcc was found"
fi

say "pkg-config"
PKG_CONFIG_PATH=$prefix/lib/pkgconfig quietly make -C "$scratch/consumers/pkg-config"
expect_run "$scratch/consumers/pkg-config/app" "$prefix"

say "FetchContent"
repository=$scratch/repository
sources .
git init -q -b main "$repository"
cp --parents -t "$repository" "${files[@]}"
git -C "$repository" add -A
git -C "$repository" -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm Copy
build_consumer fetch-content fetched -DREPOSITORY="file://$repository"
expect_run "$scratch/fetched/app" "$scratch/fetched"
expect_kernels fetched 42
if ninja -C "$scratch/fetched" -t targets all | grep -E '/(tests|examples)/'; then fail "a subproject has those"; fi
quietly cmake --install "$scratch/fetched" --prefix "$scratch/nothing"
[[ ! -e $scratch/nothing ]] || fail "a subproject added to its parent's install step"

say "the tutorial"
mkdir "$scratch/home" "$scratch/tutorial"
ln -s "$prefix" "$scratch/home/cuseam"
on_fake_driver HOME="$scratch/home" PATH="$PATH" CUDA_HOME="$CUDAToolkit_ROOT" CMAKE_GENERATOR=Ninja \
    CFLAGS='-Wall -Wextra -Werror' python3 "$root/tests/integration/docs/follow_tutorial.py" \
    "$root/docs/tutorial.md" "$scratch/tutorial" "file://$repository"

say "add_subdirectory, static"
build_consumer add-subdirectory added -DCHECKOUT="$repository" -DBUILD_SHARED_LIBS=OFF -DCUSEAM_INSTALL=ON
expect_run "$scratch/added/app" "$scratch/added/cuseam"

say "find_package and pkg-config, static"
quietly cmake --install "$scratch/added" --prefix "$scratch/static"
build_consumer deploy static-app -DCMAKE_PREFIX_PATH="$scratch/static"
quietly cmake --install "$scratch/static-app" --prefix "$scratch/static-shipped"
expect_run "$scratch/static-shipped/bin/app" "$scratch/static-shipped"
if readelf --dynamic "$scratch/static-app/app" | grep 'NEEDED.*cuseam'; then fail "the static app links that"; fi
PKG_CONFIG_PATH=$scratch/static/lib/pkgconfig quietly make -B -C "$scratch/consumers/pkg-config"
mv "$scratch/consumers/pkg-config/app" "$scratch/static/bin"
expect_run "$scratch/static/bin/app" "$scratch/static"

say "a plugin built out of the tree"
build_project "$scratch/plugin" toy
on_fake_driver CUSEAM_PLUGIN_PATH="$scratch/toy" "$scratch/found/app" toy | grep 'there and back' >/dev/null

say "cuseam_deploy, with NVRTC"
build_consumer deploy deployed -DWITH_NVRTC=ON
quietly cmake --install "$scratch/deployed" --prefix "$scratch/staged"
mv "$scratch/staged" "$scratch/shipped with spaces"
rm -r "$prefix"
for app in "$scratch/deployed/app" "$scratch/shipped with spaces/bin/app"; do
    folder=${app%/app}
    expect_run "$app" "${folder%/bin}"
    expect_below compiler "${folder%/bin}" "$(on_fake_driver "$app" cuda sm_90)"
done
