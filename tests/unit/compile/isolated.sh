#!/bin/sh
# Runs a command with the system's CUDA toolkits hidden from it, and with a full and a read-only disk below
# $CUSEAM_TEST_DISKS. The mounts are private to the command. Where the system allows none, it runs without
# that variable, and the tests that need it are skipped.
set -eu
if [ "${1:-}" = --inside ]; then
    shift
    for toolkit in /usr/local/cuda* /opt/cuda; do
        if [ -d "$toolkit" ] && [ ! -L "$toolkit" ]; then mount -t tmpfs none "$toolkit"; fi
    done
    mount -t tmpfs -o size=4k,mode=700 none "$CUSEAM_TEST_DISKS/full"
    head -c 4096 /dev/zero >"$CUSEAM_TEST_DISKS/full/filler"
    mount -t tmpfs -o ro,mode=700 none "$CUSEAM_TEST_DISKS/read-only"
    exec "$@"
fi

disks=$(mktemp -d)
trap 'rmdir "$disks/full" "$disks/read-only" "$disks"' EXIT
mkdir "$disks/full" "$disks/read-only"
if unshare --map-root-user --mount mount -t tmpfs none "$disks/full" 2>/dev/null; then
    CUSEAM_TEST_DISKS=$disks unshare --map-root-user --mount "$0" --inside "$@"
else
    "$@"
fi
