# What every target of this project shares. Nothing here changes a parent project's settings.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()

# GNUInstallDirs would put its choices into a parent's cache, so its variables are only honoured.
if(NOT CMAKE_INSTALL_LIBDIR)
  set(CMAKE_INSTALL_LIBDIR lib)
endif()
if(NOT CMAKE_INSTALL_BINDIR)
  set(CMAKE_INSTALL_BINDIR bin)
endif()
if(NOT CMAKE_INSTALL_INCLUDEDIR)
  set(CMAKE_INSTALL_INCLUDEDIR include)
endif()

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

# Adds the static library cuseam-base, of which the core and each plugin link a private copy.
function(cuseam_add_base_library)
  get_filename_component(core "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../core" ABSOLUTE)
  if(WIN32)
    set(os win32)
  else()
    set(os posix)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS "${core}/base/*.c" "${core}/base/os/${os}/*.c")
  add_library(cuseam-base STATIC ${sources})
  cuseam_configure_product(cuseam-base)
  set_target_properties(cuseam-base PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_include_directories(cuseam-base PUBLIC "${core}" "${core}/../include-public")
  if(NOT WIN32)
    target_link_libraries(cuseam-base PUBLIC pthread ${CMAKE_DL_LIBS})
  endif()
endfunction()

# Lets a shared library export only what the version script `map` lists, and leave no symbol undefined.
function(cuseam_limit_exports target map)
  if(WIN32)
    return()
  endif()
  set(map "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${map}")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${map}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${map}")
  # clang leaves a sanitizer's run time to the program.
  if(NOT CMAKE_C_FLAGS MATCHES "-fsanitize" AND NOT CUSEAM_FUZZ)
    target_link_options(${target} PRIVATE LINKER:-z,defs)
  endif()
endfunction()

# The core looks for plugins below its own folder, or in ../lib/cuseam if its code is in bin/.
function(cuseam_get_plugin_destination result)
  get_target_property(core_type cuseam::cuseam TYPE)
  if(core_type STREQUAL "SHARED_LIBRARY" AND NOT WIN32)
    set(${result} "${CMAKE_INSTALL_LIBDIR}/cuseam" PARENT_SCOPE)
  else()
    set(${result} lib/cuseam PARENT_SCOPE)
  endif()
endfunction()
