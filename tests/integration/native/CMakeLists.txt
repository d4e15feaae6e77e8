if(NOT TARGET cuseam-cuda)
  message(STATUS "cuseam: the native header's tests are skipped, because the CUDA plugin is not built")
  return()
endif()

function(cuseam_add_compile_checks name language compiler)
  add_test(NAME native-compile-${name}
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/compile_checks.sh" ${language} "${compiler}" "${CUSEAM_CUDA_INCLUDE_DIR}")
endfunction()

cuseam_add_suite(native native.c)
target_link_libraries(test-native PRIVATE cuseam::native)
add_test(NAME native COMMAND test-native)
set_tests_properties(native PROPERTIES ENVIRONMENT
  "CUSEAM_TEST_DEVICE=cuda;CUSEAM_DRIVER=${cuseam_build_root}/lib/fake/cuda-13.0/libcuda.so.1")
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
