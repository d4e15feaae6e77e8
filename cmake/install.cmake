# The installed tree. Every path in it is relative, so it can be moved.
include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/cuseam")

install(TARGETS cuseam cuseam-native cuseam-vulkan EXPORT cuseam-targets
  RUNTIME DESTINATION "${CMAKE_INSTALL_BINDIR}" COMPONENT core
  LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}" COMPONENT core NAMELINK_COMPONENT dev
  ARCHIVE DESTINATION "${CMAKE_INSTALL_LIBDIR}" COMPONENT dev)
if(TARGET cuseam-cli)
  file(RELATIVE_PATH bin_to_lib "/${CMAKE_INSTALL_BINDIR}" "/${CMAKE_INSTALL_LIBDIR}")
  set_target_properties(cuseam-cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  install(TARGETS cuseam-cli RUNTIME DESTINATION "${CMAKE_INSTALL_BINDIR}" COMPONENT core)
endif()
install(DIRECTORY include-public/ include-native/ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}" COMPONENT dev)

install(EXPORT cuseam-targets NAMESPACE cuseam:: DESTINATION "${package_dir}" COMPONENT dev)
write_basic_package_version_file("${PROJECT_BINARY_DIR}/package/cuseam-config-version.cmake"
  VERSION ${PROJECT_VERSION} COMPATIBILITY SameMajorVersion)
cuseam_get_plugin_destination(plugin_destination)
file(RELATIVE_PATH package_to_plugins "/${package_dir}" "/${plugin_destination}")
file(RELATIVE_PATH package_to_command "/${package_dir}" "/${CMAKE_INSTALL_BINDIR}/cuseam${CMAKE_EXECUTABLE_SUFFIX}")
configure_file(cmake/cuseam-config.cmake.in package/cuseam-config.cmake @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package/cuseam-config.cmake"
  "${PROJECT_BINARY_DIR}/package/cuseam-config-version.cmake"
  cmake/find_cuda_headers.cmake cmake/deploy.cmake cmake/deploy_copy.cmake cmake/kernels.cmake
  cmake/kernels_build.cmake cmake/kernels_nvcc.cmake DESTINATION "${package_dir}" COMPONENT dev)

file(RELATIVE_PATH pc_to_prefix "/${CMAKE_INSTALL_LIBDIR}/pkgconfig" "/")
string(REGEX REPLACE "/$" "" pc_to_prefix "${pc_to_prefix}")
if(NOT BUILD_SHARED_LIBS)
  get_target_property(pc_libraries cuseam LINK_LIBRARIES)
  list(TRANSFORM pc_libraries PREPEND " -l")
  list(JOIN pc_libraries "" pc_libraries)
endif()
configure_file(cmake/cuseam.pc.in package/cuseam.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package/cuseam.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig"
  COMPONENT dev)
