#!/bin/sh
# Runs every benchmark of a build (the target `benchmarks`) into one table and BUILD_DIR/bench.json.
set -eu
if [ $# -lt 1 ] || [ ! -d "$1/bin" ]; then
    echo "usage: $0 BUILD_DIR [--filter TEXT] [--quick]" >&2
    exit 2
fi
build=$1
shift
lines=$(mktemp)
trap 'rm -f "$lines"' EXIT

status=0
for program in "$build"/bin/bench-*; do
    if [ ! -x "$program" ]; then
        echo "$build has no benchmarks; build the target 'benchmarks', which needs the CUDA headers" >&2
        exit 1
    fi
    "$program" --json "$lines" "$@" || {
        echo "$program FAILED with exit code $?"
        status=1
    }
done

{
    echo '['
    sed '$!s/$/,/' "$lines"
    echo ']'
} >"$build/bench.json"
count() { grep -o "$1" "$lines" | wc -l; }
echo
echo "Ratios are a contender's time over the first one's, as the median of the rounds. The spread is between the quartiles."
echo "$(count '"met": true') targets met, $(count '"met": false') missed, $(count '"skipped":') skipped; see $build/bench.json"
exit $status
