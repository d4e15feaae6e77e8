file(GLOB sources CONFIGURE_DEPENDS *.c host/*.c sharing/*.c)
add_library(cuseam ${sources})
add_library(cuseam::cuseam ALIAS cuseam)
cuseam_configure_product(cuseam)
cuseam_add_base(cuseam)
target_include_directories(cuseam PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include-public>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
set_target_properties(cuseam PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} DEFINE_SYMBOL CUSEAM_BUILDING_SHARED)
