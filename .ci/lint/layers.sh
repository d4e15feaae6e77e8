#!/usr/bin/env bash
# Includes point one way. The layers are the table in .ci/layers.py.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/../common.sh"

provide python3 || skip "Python is missing"
sources .
python3 .ci/layers.py "${files[@]}"
