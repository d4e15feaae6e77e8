file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(cuseam-cli ${sources})
cuseam_configure_product(cuseam-cli)
target_link_libraries(cuseam-cli PRIVATE cuseam::cuseam cuseam-base)
# PDB_NAME keeps MSVC from giving the command and the library one debug file.
set_target_properties(cuseam-cli PROPERTIES OUTPUT_NAME cuseam PDB_NAME cuseam-cli)
