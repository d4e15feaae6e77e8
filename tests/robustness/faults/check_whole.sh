#!/usr/bin/env bash
# Fails if a function that is newer than release 1.0 is in no fault sweep.
set -euo pipefail
here=$(dirname "$0")
status=0
mapfile -t names < <(sed -n '/^CUSEAM_1\.1/,$p' "$here/../../../cmake/core.map" | grep -o 'cuseam_\w*')
for name in "${names[@]}"; do
    grep -qw "$name" "$here"/*.c || { echo "no fault sweep calls $name" && status=1; }
done
((${#names[@]})) || { echo "core.map lists no such function" && status=1; }
exit $status
