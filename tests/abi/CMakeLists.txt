cuseam_add_suite(abi structs.c tables.c)
add_test(NAME abi COMMAND test-abi)

# Builds lib/aged/NAME/cuseam-toy, whose table has `size` bytes.
function(add_aged_plugin name size)
  set(target aged-plugin-${name})
  add_library(${target} MODULE aged_plugin.c)
  cuseam_configure_target(${target})
  target_include_directories(${target} PRIVATE
    "${PROJECT_SOURCE_DIR}/include-public" "${PROJECT_SOURCE_DIR}/examples/plugin")
  target_compile_definitions(${target} PRIVATE "AGED_TABLE_SIZE=${size}")
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME cuseam-toy LIBRARY_OUTPUT_DIRECTORY "$<1:${cuseam_build_root}/lib/aged/${name}>")
  add_dependencies(test-abi ${target})
endfunction()

add_aged_plugin(same "sizeof(cuseam_plugin_table)")
add_aged_plugin(longer "sizeof(cuseam_plugin_table)+256")
add_aged_plugin(shorter "offsetof(cuseam_plugin_table,copy)")
add_aged_plugin(torn "offsetof(cuseam_plugin_table,copy)+4")
add_aged_plugin(unpaired "offsetof(cuseam_plugin_table,memory_destroy)")
add_aged_plugin(stump "offsetof(cuseam_plugin_table,device_close)")
