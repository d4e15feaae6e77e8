cuseam_add_base_library()

file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/(base|cli)/[^/]*$")
add_library(cuseam ${sources})
add_library(cuseam::cuseam ALIAS cuseam)
cuseam_configure_product(cuseam)
# The objects, not the library, so that a static core is one archive.
target_sources(cuseam PRIVATE $<TARGET_OBJECTS:cuseam-base>)
target_include_directories(cuseam PRIVATE .)
# An exception must find no way through this file's frames. On Windows the file installs a handler instead.
if(NOT WIN32)
  set_source_files_properties(loader/callback.c PROPERTIES
    COMPILE_OPTIONS "-fno-lto;-fno-exceptions;-fno-asynchronous-unwind-tables;-fno-unwind-tables")
elseif(NOT MSVC)
  set_source_files_properties(loader/callback.c PROPERTIES COMPILE_OPTIONS -fno-lto)
endif()
if(NOT WIN32)
  target_link_libraries(cuseam PRIVATE pthread ${CMAKE_DL_LIBS})
endif()
target_include_directories(cuseam PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include-public>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
set_target_properties(cuseam PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} DEFINE_SYMBOL CUSEAM_BUILDING_SHARED)
if(WIN32)
  set_target_properties(cuseam PROPERTIES PREFIX "")
endif()
if(BUILD_SHARED_LIBS)
  cuseam_limit_exports(cuseam core.map)
endif()

# The opt-in headers. Neither links an SDK's library, and cuseam::vulkan needs nothing of CUDA's.
foreach(name native vulkan)
  add_library(cuseam-${name} INTERFACE)
  add_library(cuseam::${name} ALIAS cuseam-${name})
  set_target_properties(cuseam-${name} PROPERTIES EXPORT_NAME ${name})
  target_link_libraries(cuseam-${name} INTERFACE cuseam)
  target_include_directories(cuseam-${name} INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include-native>")
endforeach()
if(cuseam_cuda_headers_found)
  target_include_directories(cuseam-native SYSTEM INTERFACE "$<BUILD_INTERFACE:${CUSEAM_CUDA_INCLUDE_DIR}>")
endif()

add_subdirectory(cli)
