# Fuzz targets. Configure with clang and -DCUSEAM_FUZZ=ON. Each NAME.cmake here calls
#
#   cuseam_add_fuzzer(NAME [SOURCES file...] [LIBRARIES target...] [SEEDS command...])
#
# which builds bin/fuzz-NAME from NAME.c, core/base and SOURCES (relative to the project's root), and adds
# the test fuzz-NAME: a short run from a fixed seed. The SEEDS command is given a folder to fill with inputs.
# For a long run: bin/fuzz-NAME -max_total_time=600 tests/robustness/fuzz/corpus/NAME
option(CUSEAM_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
if(NOT CUSEAM_FUZZ)
  return()
endif()
if(NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "CUSEAM_FUZZ needs clang: configure with -DCMAKE_C_COMPILER=clang")
endif()

set(cuseam_fuzz_checks address,undefined -fno-sanitize-recover=all)
add_library(cuseam-fuzz-base OBJECT)
cuseam_configure_target(cuseam-fuzz-base)
# The fuzzers need a base that is instrumented.
get_target_property(base_sources cuseam-base SOURCES)
target_sources(cuseam-fuzz-base PRIVATE ${base_sources})
target_include_directories(cuseam-fuzz-base PUBLIC
  "${PROJECT_SOURCE_DIR}/include-public" "${PROJECT_SOURCE_DIR}/core" "${PROJECT_SOURCE_DIR}/plugin-cuda")
target_compile_options(cuseam-fuzz-base PUBLIC -UNDEBUG -fsanitize=fuzzer-no-link,${cuseam_fuzz_checks})
target_link_options(cuseam-fuzz-base PUBLIC -fsanitize=fuzzer,${cuseam_fuzz_checks})
add_custom_target(fuzzers)

function(cuseam_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;SEEDS")
  list(TRANSFORM arg_SOURCES PREPEND "${PROJECT_SOURCE_DIR}/" REGEX "^[^/]")
  add_executable(fuzz-${name} ${name}.c ${arg_SOURCES})
  cuseam_configure_target(fuzz-${name})
  target_link_libraries(fuzz-${name} PRIVATE cuseam-fuzz-base ${arg_LIBRARIES})
  add_dependencies(fuzzers fuzz-${name})

  set(corpus "${CMAKE_CURRENT_BINARY_DIR}/corpus/${name}")
  file(MAKE_DIRECTORY "${corpus}")
  if(arg_SEEDS)
    add_custom_command(TARGET fuzz-${name} POST_BUILD COMMAND ${arg_SEEDS} "${corpus}" VERBATIM)
  endif()
  add_test(NAME fuzz-${name} COMMAND fuzz-${name} -seed=1 -runs=100000 -max_total_time=10 -timeout=10 "${corpus}")
  set_tests_properties(fuzz-${name} PROPERTIES LABELS fuzz TIMEOUT 120)
endfunction()

file(GLOB cuseam_fuzzers CONFIGURE_DEPENDS *.cmake)
foreach(cuseam_fuzzer IN LISTS cuseam_fuzzers)
  include("${cuseam_fuzzer}")
endforeach()
