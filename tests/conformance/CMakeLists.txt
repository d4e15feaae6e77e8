# What the public API promises. Each test runs on every device: the host, each fake driver and a real GPU.
file(GLOB sources CONFIGURE_DEPENDS *.c)
cuseam_add_suite(conformance ${sources})
file(MAKE_DIRECTORY "${cuseam_build_root}/share/waits")
foreach(file docs/waits.md cmake/core.map)
  configure_file("${PROJECT_SOURCE_DIR}/${file}" "${cuseam_build_root}/share/waits/" COPYONLY)
endforeach()

# Runs the whole suite in one environment, which follows the labels as NAME=VALUE.
function(cuseam_add_conformance name labels)
  add_test(NAME conformance-${name} COMMAND test-conformance)
  set(environment "CUSEAM_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache" ${ARGN})
  set_tests_properties(conformance-${name} PROPERTIES LABELS "conformance;${labels}" ENVIRONMENT "${environment}")
endfunction()

function(cuseam_add_fake_conformance name version settings labels)
  cuseam_add_conformance(${name} "${labels}" CUSEAM_TEST_DEVICE=cuda "CUSEAM_FAKE=${settings}"
    "CUSEAM_DRIVER=$<TARGET_FILE:cuseam-fake-${version}>" ${ARGN})
endfunction()

cuseam_add_conformance(host quick CUSEAM_TEST_DEVICE=host)

# All builds of the HIP plugin lie side by side, and the one that suits the fake serves "hip".
foreach(fake hip hip5 hip6 hip7 musa)
  if(TARGET cuseam-fake-${fake})
    string(REGEX MATCH "[a-z]+" vendor ${fake})
    string(TOUPPER ${vendor} name)
    cuseam_add_conformance(${fake} vendors CUSEAM_TEST_DEVICE=${vendor} CUSEAM_FAKE=defer
      "CUSEAM_${name}_DRIVER=$<TARGET_FILE:cuseam-fake-${fake}>")
  endif()
endforeach()

if(NOT CUSEAM_BUILD_PLUGIN_CUDA)
  return()
endif()

# Each driver version. Half of them defer their work, which shows a missing wait.
cuseam_add_fake_conformance(cuda-12.0 12.0 defer fake-driver)
cuseam_add_fake_conformance(cuda-12.2 12.2 "" fake-driver)
cuseam_add_fake_conformance(cuda-12.4 12.4 "" fake-driver)
cuseam_add_fake_conformance(cuda-12.8 12.8 defer fake-driver)
cuseam_add_fake_conformance(cuda-13.0 13.0 "" "fake-driver;quick")
cuseam_add_fake_conformance(cuda-future future defer fake-driver)

# Unusual devices: a capped driver version, a second GPU, MIG, and one that lacks many features.
cuseam_add_fake_conformance(capped 13.0 "" fake-device CUSEAM_TEST_MAX_DRIVER=12000)
cuseam_add_fake_conformance(second-gpu 13.0 gpus=2,defer fake-device CUSEAM_TEST_DEVICE=cuda:1)
cuseam_add_fake_conformance(mig 13.0 gpus=2,mig fake-device)
cuseam_add_fake_conformance(modest 13.0 cc=75,no_vmm,no_pools,no_concurrent,defer fake-device)

# The long random copies take the same paths here as on another driver above.
set_property(TEST conformance-cuda-12.2 conformance-cuda-12.4 conformance-cuda-future conformance-capped
  conformance-second-gpu conformance-mig conformance-modest APPEND PROPERTY ENVIRONMENT
  "CRITERION_TEST_PATTERN=!(batch|staging)/*")
