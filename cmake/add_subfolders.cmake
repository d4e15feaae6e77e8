# Adds each folder below the present one that has a CMakeLists.txt, in the order of their names.
file(GLOB cuseam_lists CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */CMakeLists.txt)
foreach(cuseam_list IN LISTS cuseam_lists)
  get_filename_component(cuseam_folder "${cuseam_list}" DIRECTORY)
  add_subdirectory("${cuseam_folder}")
endforeach()
