# cuseam_deploy(PROGRAM [INSTALL] [COMPONENT name] [NVRTC] [NVRTC_ROOT folder])
#
# Copies what PROGRAM needs at run time beside it: the core if that is shared, the plugins and, with NVRTC,
# the compiler with its builtins and headers. INSTALL adds the same files to the install step, for a
# program that is installed in bin/. docs/integration.md shows both layouts.
function(cuseam_deploy program)
  cmake_parse_arguments(PARSE_ARGV 1 arg "INSTALL;NVRTC" "COMPONENT;NVRTC_ROOT" "")
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES OR NOT TARGET ${program})
    message(FATAL_ERROR "usage: cuseam_deploy(PROGRAM [INSTALL] [COMPONENT name] [NVRTC] [NVRTC_ROOT folder])")
  endif()
  if(NOT arg_COMPONENT)
    set(arg_COMPONENT Unspecified)
  endif()
  set(helper ${program}-cuseam-files)
  add_custom_target(${helper})
  add_dependencies(${program} ${helper})

  get_target_property(core_type cuseam::cuseam TYPE)
  if(core_type STREQUAL "SHARED_LIBRARY" AND WIN32)
    cuseam_deploy_file_("$<TARGET_FILE:cuseam::cuseam>" "$<TARGET_FILE_NAME:cuseam::cuseam>" . bin)
  elseif(core_type STREQUAL "SHARED_LIBRARY")
    cuseam_deploy_file_("$<TARGET_FILE:cuseam::cuseam>" "$<TARGET_SONAME_FILE_NAME:cuseam::cuseam>" . lib)
    set_property(TARGET ${program} APPEND PROPERTY BUILD_RPATH "$ORIGIN")
    if(arg_INSTALL)
      set_property(TARGET ${program} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../lib")
    endif()
  endif()

  # Plugins are targets in a subproject. Installed ones are files, as they may come from other packages.
  get_property(vendors GLOBAL PROPERTY CUSEAM_PLUGIN_VENDORS)
  foreach(vendor IN LISTS vendors)
    cuseam_deploy_file_("$<TARGET_FILE:cuseam-${vendor}>" "$<TARGET_FILE_NAME:cuseam-${vendor}>" cuseam lib/cuseam)
  endforeach()
  get_target_property(plugin_dir cuseam::cuseam CUSEAM_PLUGIN_DIR)
  set(plugins "")
  if(plugin_dir)
    file(GLOB plugins "${plugin_dir}/cuseam-*${CMAKE_SHARED_MODULE_SUFFIX}")
    cuseam_deploy_below_plugins_(. ${plugins})
  endif()
  if(NOT vendors AND NOT plugins)
    message(WARNING "cuseam_deploy: this cuseam has no plugin, so ${program} will have only the host device")
  endif()

  if(arg_NVRTC OR arg_NVRTC_ROOT)
    cuseam_deploy_nvrtc_()
  endif()
endfunction()

# The functions below read cuseam_deploy's `program`, `helper` and `arg_` variables.

# Copies a file or folder as `name` to `build_folder` below the program's, and to `install_folder`.
function(cuseam_deploy_file_ source name build_folder install_folder)
  add_custom_command(TARGET ${helper} POST_BUILD VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${source}" "-DNAME=${name}" "-DLOCK=${CMAKE_BINARY_DIR}/CMakeFiles/cuseam.lock"
            "-DFOLDER=$<TARGET_FILE_DIR:${program}>/${build_folder}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/deploy_copy.cmake")
  if(arg_INSTALL AND IS_DIRECTORY "${source}")
    install(DIRECTORY "${source}/" DESTINATION "${install_folder}/${name}" COMPONENT ${arg_COMPONENT})
  elseif(arg_INSTALL)
    install(FILES "${source}" DESTINATION "${install_folder}" RENAME "${name}" COMPONENT ${arg_COMPONENT})
  endif()
endfunction()

# Copies files and folders to `folder` below the plugins'. A link becomes what it points to.
function(cuseam_deploy_below_plugins_ folder)
  foreach(path IN LISTS ARGN)
    get_filename_component(name "${path}" NAME)
    get_filename_component(path "${path}" REALPATH)
    cuseam_deploy_file_("${path}" "${name}" "cuseam/${folder}" "lib/cuseam/${folder}")
  endforeach()
endfunction()

function(cuseam_deploy_nvrtc_)
  if(arg_NVRTC_ROOT)
    file(GLOB cuda_h "${arg_NVRTC_ROOT}/include/cuda.h" "${arg_NVRTC_ROOT}/targets/*/include/cuda.h")
    list(POP_FRONT cuda_h first)
    get_filename_component(include_dir "${first}" DIRECTORY)
  else()
    include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/find_cuda_headers.cmake")
    set(include_dir "${CUSEAM_CUDA_INCLUDE_DIR}")
  endif()

  # Only the names by which they are loaded: no development links, stubs or `.alt` builds.
  if(WIN32)
    set(library_folder bin)
    set(pattern "/nvrtc(-builtins)?64_[0-9_]+\\.dll$")
  else()
    set(library_folder lib)
    set(pattern "/libnvrtc(\\.so\\.[0-9]+|-builtins\\.so\\.[0-9]+\\.[0-9]+)$")
  endif()
  set(libraries "")
  foreach(folder lib64 lib lib/${CMAKE_LIBRARY_ARCHITECTURE} bin/x64 bin)
    if(include_dir AND NOT libraries)
      get_filename_component(folder "${include_dir}/../${folder}" ABSOLUTE)
      file(GLOB libraries "${folder}/*nvrtc*")
      list(FILTER libraries INCLUDE REGEX "${pattern}")
    endif()
  endforeach()
  list(LENGTH libraries count)
  if(count LESS 2)
    message(FATAL_ERROR "cuseam_deploy: found no toolkit with NVRTC, its builtins and include/cuda.h. "
      "Give its folder as NVRTC_ROOT.")
  endif()
  cuseam_deploy_below_plugins_(nvrtc/${library_folder} ${libraries})

  # What kernels include: the runtime's headers and CCCL, without those of cuBLAS and its kin.
  set(patterns builtin_types.h cccl channel_descriptor.h common_functions.h cooperative_groups* crt cub
    cuComplex.h cuda cuda.h cuda_* device_*.h* driver_*.h host_*.h library_types.h math_*.h mma.h nv nvfunctional
    sm_*.h* surface_*.h texture_*.h thrust vector_*.h*)
  list(TRANSFORM patterns PREPEND "${include_dir}/")
  file(GLOB headers ${patterns})
  cuseam_deploy_below_plugins_(nvrtc/include ${headers})
endfunction()
