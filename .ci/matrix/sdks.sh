#!/usr/bin/env bash
# The plugin, built alone with each SDK, passes the conformance suite on the oldest and the newest fake driver,
# and serves a native consumer that was built with another SDK. The first SDK, which lacks most of what the
# drivers have, meets every one. SDKS="12.0 13.2" tries only those.
# shellcheck source=tests/integration/consumers/consume.sh
source "$(dirname "$0")/../../tests/integration/consumers/consume.sh"

read -ra sdks <<<"${SDKS:-12.0 12.2 12.8 13.0 13.2}"
for sdk in "${sdks[@]}"; do provide_sdk "$sdk" || skip "the headers of SDK $sdk are missing"; done

number() { echo $((${1%.*} * 1000 + ${1#*.} * 10)); }

status=0
for sdk in "${sdks[@]}"; do
    say "the plugin built with SDK $sdk"
    build_project plugin-cuda "plugin-$sdk" -DCUDAToolkit_ROOT="$deps/sdk-$sdk" -DCMAKE_BUILD_TYPE=None \
        -DCMAKE_C_FLAGS=-O1 -DCUSEAM_WARNINGS_AS_ERRORS=ON
    # Two suites alone leave the cores idle, so each runs more of its tests at once.
    tests='^(versions|conformance-cuda-(12\.0|future))$' at_once=$((2 * jobs))
    [[ $sdk != "${sdks[0]}" ]] || tests=. at_once=$jobs
    CRITERION_JOBS=$at_once CUSEAM_PLUGIN_PATH=$scratch/plugin-$sdk/lib/cuseam run_ctest "$build" \
        --label-regex fake-driver --tests-regex "$tests" || status=1
done

for own in "${sdks[0]}" "${sdks[-1]}"; do
    build_consumer native "native-$own" -DCUDAToolkit_ROOT="$deps/sdk-$own"
    for sdk in "${sdks[@]}"; do
        on_fake_driver CUSEAM_PLUGIN_PATH="$scratch/plugin-$sdk/lib/cuseam" "$scratch/native-$own/app" |
            grep -x "consumer SDK $(number "$own") on plugin SDK $(number "$sdk")" ||
            fail "a consumer of SDK $own did not run on the plugin of SDK $sdk"
    done
done
exit $status
