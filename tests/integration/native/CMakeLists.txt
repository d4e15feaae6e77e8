if(NOT TARGET cuseam-cuda)
  message(STATUS "cuseam: the native header's tests are skipped, because the CUDA plugin is not built")
  return()
endif()

function(cuseam_add_compile_checks name language compiler)
  add_test(NAME native-compile-${name}
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/compile_checks.sh" ${language} "${compiler}" "${CUSEAM_CUDA_INCLUDE_DIR}")
endfunction()

cuseam_add_suite(native native.c libraries.c)
target_link_libraries(test-native PRIVATE cuseam::native ${CMAKE_DL_LIBS})

# Builds FOLDER/libNAME.so.MAJOR, which has no path to the library that it needs. Definitions follow.
set(environment "${cuseam_build_root}/lib/fake/libraries")
function(cuseam_add_stand_in target folder name major)
  add_library(${target} SHARED stand_in.c)
  cuseam_configure_target(${target})
  target_compile_definitions(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${major} SKIP_BUILD_RPATH ON
    LIBRARY_OUTPUT_DIRECTORY "$<1:${environment}/${folder}>")
  add_dependencies(test-native ${target})
endfunction()
set(pip lib/python3.12/site-packages/nvidia)
cuseam_add_stand_in(stand-in-lt ${pip}/cublas/lib cublasLt 12 FUNCTION=lt_number VALUE=100)
cuseam_add_stand_in(stand-in-blas ${pip}/cublas/lib cublas 12 FUNCTION=blas_number_v2 VALUE=12 NEEDED=lt_number)
cuseam_add_stand_in(stand-in-too-new ${pip}/cublas/lib cublas 19 FUNCTION=blas_number_v2 VALUE=19)
cuseam_add_stand_in(stand-in-elsewhere elsewhere cublas 12 FUNCTION=blas_number_v2 VALUE=7)
cuseam_add_stand_in(stand-in-solver ${pip}/cusolver/lib cusolver 11
  FUNCTION=solver_number VALUE=1000 NEEDED=blas_number_v2)
target_link_libraries(stand-in-blas PRIVATE stand-in-lt)
target_link_libraries(stand-in-solver PRIVATE stand-in-blas)
file(CONFIGURE OUTPUT "${environment}/${pip}/broken/lib/libbroken.so.3" CONTENT "not a library\n")

cuseam_add_test_on_fake(native 13.0 "" test-native)
cuseam_add_compile_checks(c C "${CMAKE_C_COMPILER}")

include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  message(STATUS "cuseam: the native header's C++ tests are skipped, because there is no C++ compiler")
  return()
endif()
enable_language(CXX)
target_sources(test-native PRIVATE wrapper.cpp)
set_target_properties(test-native PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
cuseam_add_compile_checks(cxx C++ "${CMAKE_CXX_COMPILER}")
