# What every target of this project shares. Nothing here changes a parent project's settings.
include_guard(GLOBAL)
include(GNUInstallDirs)

option(CUSEAM_WARNINGS_AS_ERRORS "Fail the build on a warning in cuseam's own source" OFF)

# Compiles a target as strict C11, and lays the build tree out as an installed one is: bin/, lib/, lib/cuseam/.
function(cuseam_configure_target target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON BUILD_RPATH_USE_ORIGIN ON
    RUNTIME_OUTPUT_DIRECTORY "$<1:${cuseam_build_root}/bin>"
    LIBRARY_OUTPUT_DIRECTORY "$<1:${cuseam_build_root}/lib>"
    ARCHIVE_OUTPUT_DIRECTORY "$<1:${cuseam_build_root}/lib>")
  if(WIN32)
    target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS)
  else()
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  endif()
  if(MSVC)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:C>:/W3 /utf-8 /experimental:c11atomics>)
  else()
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:C,CXX>:-Wall -Wextra>)
  endif()
endfunction()

# The same with the warnings that the product, unlike its tests, is held to.
function(cuseam_configure_product target)
  cuseam_configure_target(${target})
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE
      $<$<COMPILE_LANGUAGE:C>:-Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla>)
  endif()
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${CUSEAM_WARNINGS_AS_ERRORS})
endfunction()

# Compiles core/base, which the core and each plugin carry a private copy of, into a target.
function(cuseam_add_base target)
  get_filename_component(core "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../core" ABSOLUTE)
  if(WIN32)
    set(os win32)
  else()
    set(os posix)
    set(THREADS_PREFER_PTHREAD_FLAG ON)
    find_package(Threads REQUIRED)
    target_link_libraries(${target} PRIVATE ${CMAKE_THREAD_LIBS_INIT} ${CMAKE_DL_LIBS})
  endif()
  file(GLOB sources CONFIGURE_DEPENDS "${core}/base/*.c" "${core}/base/os/*.c" "${core}/base/os/${os}/*.c")
  target_sources(${target} PRIVATE ${sources})
  target_include_directories(${target} PRIVATE "${core}")
endfunction()
