#!/usr/bin/env bash
# The tests pass under AddressSanitizer and UndefinedBehaviorSanitizer, and in doing so run at least 90% of the
# lines of the core, and of the plugin. The copy loop of past_cache.h is not counted: threads that fight over its
# counters add minutes.
# shellcheck source=.ci/sanitize.sh
source "$(dirname "$0")/../sanitize.sh"

provide gcovr || skip "gcovr is missing"
tree=$build/asan
[[ ! -d $tree ]] || find "$tree" -name '*.gcda' -delete
run_sanitized asan '^conformance-(cuda-12\.0|modest)$'

status=0
# A fork, or an exit with threads running, can leave a branch's count negative. Only lines count here.
gcovr --gcov-ignore-parse-errors --root "$root" --json "$tree/lines.json" "$tree/core" "$tree/plugin-cuda"
for part in core plugin-cuda; do
    gcovr --root "$root" --add-tracefile "$tree/lines.json" --filter $part/ --fail-under-line 90 \
        --output "$tree/$part.txt" || status=1
    say "$part: $(awk '/^TOTAL/ { print $3 " of " $2 " lines, " $4 }' "$tree/$part.txt"); see build/asan/$part.txt"
done
exit $status
