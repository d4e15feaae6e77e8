# shellcheck shell=bash
# What ./dev and every step of the matrix share. Sourcing it moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
deps=$root/.deps
build=$root/build
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
export CMAKE_BUILD_PARALLEL_LEVEL=$jobs
skipped_code=77
# For a step that no set-up could make run here. It is reported as skipped in CI too.
impossible_code=78

# The tests that sanitizer builds leave to ./dev test: those that run only a compiler, and
# conformance on the drivers that take no path of their own in the plugin.
# shellcheck disable=SC2034
uninstrumented='^(native-compile-|vulkan-header-|opengl-engine|(compilers|conformance-(cuda-(12\.[24]|13\.0|future)|capped|mig|second-gpu))$)'

say() { printf '== %s\n' "$*"; }

fail() {
    printf 'dev: %s\n' "$*" >&2
    exit 1
}

in_ci() { [[ ${CI:-} == true || ${CI:-} == 1 ]]; }

# Ends a step that cannot run on this machine. In CI that is a failure.
skip() {
    say "skipped: $*"
    exit $skipped_code
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

# refused PATTERN COMMAND...: the command must fail, and for the reason that PATTERN matches.
refused() {
    local pattern=$1 output
    shift
    if output=$("$@" 2>&1); then fail "this should have failed: $*"; fi
    grep -Eq -- "$pattern" <<<"$output" || fail "\"$*\" failed without saying \"$pattern\": $output"
}

# Sets $scratch to a new folder outside the checkout, which goes when the script ends.
make_scratch() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
}

# sources PATTERN...: sets $files to the project's files that match, committed or not.
sources() {
    local file
    provide git || skip "git is missing"
    files=()
    while IFS= read -r -d '' file; do
        [[ ! -f $file ]] || files+=("$file")
    done < <(git ls-files -z --cached --others --exclude-standard -- "$@")
    ((${#files[@]})) || fail "git lists no file that matches $*"
}

# run_steps FOLDER [NAME...]: runs FOLDER/NAME.sh for each name, or all, and prints the results and times.
run_steps() {
    local folder=$1 name code start result report='' status=0 known=("$1"/*.sh)
    shift
    known=("${known[@]##*/}")
    known=("${known[@]%.sh}")
    (($#)) || set -- "${known[@]}"
    for name; do
        if [[ ! -f $folder/$name.sh ]]; then
            echo "dev: there is no step \"$name\"; there are: ${known[*]}" >&2
            exit 2
        fi
    done
    for name; do
        say "${folder##*/}: $name"
        start=$SECONDS code=0
        bash "$folder/$name.sh" || code=$?
        if ((code == 0)); then
            result=passed
        elif ((code == impossible_code)) || { ((code == skipped_code)) && ! in_ci; }; then
            result=skipped
        else
            result=FAILED status=1
        fi
        report+=$(printf '%-14s %-8s %4d s' "$name" $result $((SECONDS - start)))$'\n'
    done
    printf '\n%s' "$report"
    return $status
}

# build_main TARGET...: builds in build/. Warnings are errors in CI, and once ./dev lint has asked for that.
build_main() {
    local options=(-DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCUSEAM_BUILD_TESTS=ON -DCUSEAM_BUILD_EXAMPLES=ON)
    need_compiler
    if provide_cuda; then
        options+=(-DCUSEAM_BUILD_PLUGIN_CUDA=ON)
    else
        say "skipped: the CUDA plugin, for want of the CUDA headers"
        options+=(-DCUSEAM_BUILD_PLUGIN_CUDA=OFF)
    fi
    [[ -f $build/CMakeCache.txt ]] || options+=(-G Ninja)
    if in_ci || [[ -n ${warnings_as_errors:-} ]]; then options+=(-DCUSEAM_WARNINGS_AS_ERRORS=ON); fi
    cmake -S "$root" -B "$build" "${options[@]}" | sed -n 's/^-- cuseam: /== /p'
    say "building in build/: $*"
    quietly cmake --build "$build" --target "$@"
}

# Builds the core, the command, the plugin and the tests, for the steps that share them.
build_all() {
    need_test_packages
    build_main all
    [[ -f $build/lib/cuseam/cuseam-cuda.so ]] || skip "the CUDA plugin was not built"
}

# build_preset NAME [TARGET...]: builds a preset of CMakePresets.json in build/NAME.
build_preset() {
    local preset=$1
    shift
    need_compiler
    need_test_packages
    provide_cuda || skip "there are no CUDA headers"
    quietly cmake --preset "$preset" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    quietly cmake --build "$build/$preset" --target "${@:-all}"
}

# tidy_files BUILD_DIR REGEX: clang-tidy for the files that only this build compiles, which ./dev lint cannot see.
tidy_files() {
    provide clang-tidy || skip "clang-tidy is missing"
    python3 "$root/.ci/tidy.py" "$1" --only "$2"
}

# run_ctest BUILD_DIR [OPTION...]. Tests spend much of their time waiting, so more run than there are cores.
run_ctest() {
    ctest --test-dir "$1" --parallel $((2 * jobs)) --output-on-failure --no-tests=error --timeout 600 "${@:2}"
}

# shellcheck source=.ci/setup.sh
source "$root/.ci/setup.sh"
