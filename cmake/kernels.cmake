# cuseam_add_kernels(TARGET NAME name SOURCE file ARCHITECTURES arch...
#                    [INCLUDE_DIRECTORIES folder...] [DEFINES macro...] [OPTIONS option...]
#                    [NVRTC library | NVCC [program]])
#
# Compiles the source to a fatbin whenever it or a header of it changes, and builds that into TARGET, which can
# then include NAME.h for NAME_code and NAME_code_size. docs/integration.md has the rest.
#
# A CMake list or a shell would cut a user's text at a semicolon, a bracket or a quote. So each argument is
# read from its own ARGVn, and reaches kernels_build.cmake as a variable of its own in a file of settings.
cmake_policy(VERSION 3.21...3.25)

function(cuseam_add_kernels target)
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "cuseam_add_kernels: \"${target}\" is not a target")
  endif()
  set(settings "")
  set(keyword "")
  set(single_keywords NAME SOURCE NVRTC NVCC)
  set(list_keywords ARCHITECTURES INCLUDE_DIRECTORIES DEFINES OPTIONS)
  foreach(each IN LISTS single_keywords list_keywords)
    set(${each}_count 0)
    set(has_${each} FALSE)
  endforeach()
  set(index 1)
  while(index LESS ARGC)
    set(value "${ARGV${index}}")
    math(EXPR index "${index} + 1")
    if(value IN_LIST single_keywords OR value IN_LIST list_keywords)
      set(keyword ${value})
      set(has_${keyword} TRUE)
    elseif(NOT keyword OR (keyword IN_LIST single_keywords AND ${keyword}_count GREATER 0))
      message(FATAL_ERROR "cuseam_add_kernels: unexpected argument \"${value}\"")
    elseif(NOT value STREQUAL "")
      set(kind ${keyword})
      if(kind STREQUAL "OPTIONS" AND value MATCHES "^-D(.+)$")
        set(kind DEFINES)
        set(value "${CMAKE_MATCH_1}")
      elseif(kind STREQUAL "OPTIONS" AND value MATCHES "^-I(.+)$")
        set(kind INCLUDE_DIRECTORIES)
        set(value "${CMAKE_MATCH_1}")
      endif()
      if(kind MATCHES "^(SOURCE|INCLUDE_DIRECTORIES|NVRTC)$" AND NOT IS_ABSOLUTE "${value}")
        set(value "${CMAKE_CURRENT_SOURCE_DIR}/${value}")
      endif()
      math(EXPR ${kind}_count "${${kind}_count} + 1")
      set(last_${kind} "${value}")
      cuseam_kernels_set_(${kind}_${${kind}_count} "${value}")
    endif()
  endwhile()
  foreach(each IN LISTS list_keywords)
    cuseam_kernels_set_(${each}_count ${${each}_count})
  endforeach()
  if(NAME_count EQUAL 0 OR SOURCE_count EQUAL 0 OR ARCHITECTURES_count EQUAL 0)
    message(FATAL_ERROR "cuseam_add_kernels needs NAME, SOURCE and ARCHITECTURES, as in\n"
      "  cuseam_add_kernels(app NAME sums SOURCE sums.cu ARCHITECTURES sm_80 sm_90)")
  elseif(NOT last_NAME MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "cuseam_add_kernels: the NAME \"${last_NAME}\" is not a C identifier")
  elseif(TARGET ${target}-${last_NAME}-kernels)
    message(FATAL_ERROR "cuseam_add_kernels: ${target} already has kernels named ${last_NAME}")
  elseif(has_NVRTC AND (has_NVCC OR NVRTC_count EQUAL 0))
    message(FATAL_ERROR "cuseam_add_kernels: NVRTC takes the compiler's library file, and does not go with NVCC")
  endif()

  set(name ${last_NAME})
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/cuseam-kernels/${target}/${name}")
  if(has_NVCC)
    cuseam_kernels_find_nvcc_()
  else()
    cuseam_kernels_find_command_()
  endif()
  cuseam_kernels_set_(toolkit "${CUDAToolkit_ROOT}")
  cuseam_kernels_set_(CMAKE_CUDA_HOST_COMPILER "${CMAKE_CUDA_HOST_COMPILER}")
  cuseam_kernels_write_("${folder}/settings.cmake" "${settings}")
  cuseam_kernels_write_("${folder}/include/${name}.h" "/* Written by cuseam_add_kernels. */
#pragma once
#include <stddef.h>
#ifdef __cplusplus
extern \"C\" {
#endif
extern const unsigned char ${name}_code[];
extern const size_t ${name}_code_size;
#ifdef __cplusplus
}
#endif
")

  # CMake passes over a C file, without a word, in a project that has only C++.
  set(embedded "${folder}/${name}.cpp")
  if(CMAKE_C_COMPILER_LOADED)
    set(embedded "${folder}/${name}.c")
  endif()
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kernels_build.cmake")
  add_custom_command(OUTPUT "${embedded}" BYPRODUCTS "${folder}/${name}.fatbin"
    COMMAND "${CMAKE_COMMAND}" "-DPROGRAM=${program}" "-DUSES_NVCC=${has_NVCC}" "-DEMBEDDED=${embedded}" -P "${script}"
    DEPENDS "${folder}/settings.cmake" "${script}" ${tools} DEPFILE "${folder}/${name}.d"
    WORKING_DIRECTORY "${folder}" COMMENT "Compiling the kernels ${name}" VERBATIM)
  # The helper lets TARGET belong to another directory, which does not see this one's commands.
  add_custom_target(${target}-${name}-kernels DEPENDS "${embedded}")
  add_dependencies(${target} ${target}-${name}-kernels)
  set_source_files_properties("${embedded}" TARGET_DIRECTORY ${target} PROPERTIES GENERATED TRUE)
  target_sources(${target} PRIVATE "${embedded}")
  target_include_directories(${target} PRIVATE "${folder}/include")
endfunction()

# The functions below work on cuseam_add_kernels' variables.

# Adds a line to `settings` that sets a variable to exactly this text.
function(cuseam_kernels_set_ variable text)
  string(REGEX REPLACE "([\\\\\"$])" "\\\\\\1" text "${text}")
  set(settings "${settings}set(${variable} \"${text}\")\n" PARENT_SCOPE)
endfunction()

# A file that would not change keeps its time, so that nothing is built again.
function(cuseam_kernels_write_ path text)
  file(WRITE "${path}.new" "${text}")
  file(COPY_FILE "${path}.new" "${path}" ONLY_IF_DIFFERENT)
  file(REMOVE "${path}.new")
endfunction()

# These two set `program`, and `tools` to what must be built or be unchanged before it runs.
function(cuseam_kernels_find_command_)
  get_property(vendors GLOBAL PROPERTY CUSEAM_PLUGIN_VENDORS)
  get_target_property(program cuseam::cuseam CUSEAM_COMMAND)
  set(tools "${program}")
  if(CUSEAM_COMMAND)
    set(program "${CUSEAM_COMMAND}")
    set(tools "${program}")
  elseif(CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "cuseam_add_kernels: in a cross build, set CUSEAM_COMMAND to a cuseam command that "
      "runs on this machine")
  elseif(NOT program AND NOT vendors)
    message(FATAL_ERROR "cuseam_add_kernels needs cuseam's plugin, which is not being built. Set CUDAToolkit_ROOT "
      "to a folder with include/cuda.h, or CUSEAM_COMMAND to an installed cuseam command.")
  elseif(NOT program)
    set(program "$<TARGET_FILE:cuseam-cli>")
    list(TRANSFORM vendors PREPEND cuseam- OUTPUT_VARIABLE plugins)
    set(tools cuseam-cli ${plugins})
  endif()
  set(program "${program}" PARENT_SCOPE)
  set(tools "${tools}" PARENT_SCOPE)
endfunction()

function(cuseam_kernels_find_nvcc_)
  set(names nvcc)
  if(NVCC_count GREATER 0)
    set(names "${last_NVCC}")
  elseif(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
    set(names "${CMAKE_CUDA_COMPILER}")
  endif()
  set(cuseam_nvcc cuseam_nvcc-NOTFOUND)
  find_program(cuseam_nvcc "${names}" HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
    PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES bin NO_CACHE)
  if(NOT cuseam_nvcc)
    message(FATAL_ERROR "cuseam_add_kernels: ${names} was not found; give nvcc's path after NVCC")
  endif()
  set(program "${cuseam_nvcc}" PARENT_SCOPE)
  set(tools "${cuseam_nvcc}" PARENT_SCOPE)
endfunction()
