#!/usr/bin/env bash
# No public name is undocumented, the manual's links and index are whole, and its code compiles.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/../common.sh"

need_test_packages
provide doxygen || skip "Doxygen is missing"
provide_cuda || skip "there are no CUDA headers"
status=0
./dev docs || status=1
sources '*.md'
python3 tests/integration/docs/check_pages.py "${files[@]}" || status=1
sources '*.md' ':!docs/tutorial.md' # the step consumers builds and runs that one
python3 tests/integration/docs/compile_blocks.py "$CUDAToolkit_ROOT/include" "${files[@]}" || status=1
exit $status
