# shellcheck shell=bash
# Runs the tests under a sanitizer.
# shellcheck source=.ci/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Whether a report is about our code. Criterion's runner and lavapipe leak a little, and Vulkan unloads its
# libraries before the check. A suppression would match any frame, and Criterion is below every test, so
# only the frame that allocated is looked at.
is_ours() {
    awk -v foreign="libcriterion|libvulkan_lvp$([[ $1 != */vulkan.* ]] || echo '|<unknown module>')" '
        /ERROR: AddressSanitizer|runtime error:|ThreadSanitizer:/ { ours = 1 }
        /^(Direct|Indirect) leak/ { leak = 1 }
        leak && $1 == "#1" { leak = 0; if ($0 !~ foreign) ours = 1 }
        END { exit !ours }' "$1"
}

# run_reporting_to PREFIX BUILD_DIR CTEST_OPTION...
# gcc 12's leak check misreads the thread-local data of a library such as NVRTC, unless it leaves that alone.
run_reporting_to() {
    local shared="log_path='$1':allocator_may_return_null=1"
    ASAN_OPTIONS=$shared:intercept_tls_get_addr=0 LSAN_OPTIONS=exitcode=0 \
        UBSAN_OPTIONS=$shared:print_stacktrace=1 \
        TSAN_OPTIONS=$shared:die_after_fork=0:atexit_sleep_ms=0 \
        GLIBC_TUNABLES=glibc.pthread.stack_cache_size=1073741824 run_ctest "${@:2}"
}

# run_sanitized PRESET [LEFT_OUT]: Criterion passes a test whose process makes a report as it exits, so the
# reports go to files, and those decide.
run_sanitized() {
    local reports=$build/$1/reports report status=0
    build_preset "$1"
    rm -rf "$reports"
    mkdir "$reports"
    run_reporting_to "$reports/test" "$build/$1" --exclude-regex "$uninstrumented|^vulkan\$${2:+|$2}" || status=1
    run_reporting_to "$reports/vulkan" "$build/$1" --tests-regex '^vulkan$' --exclude-regex "${2:-^$}" \
        --no-tests=ignore || status=1
    for report in "$reports"/*; do
        if [[ -f $report ]] && is_ours "$report"; then
            head --verbose --lines 60 "$report"
            status=1
        fi
    done
    return $status
}
