# HIP and MUSA. Their fakes are the fake CUDA driver behind each vendor's own symbols.
function(cuseam_add_vendor_fake vendor library)
  set(target cuseam-fake-${vendor})
  add_library(${target} MODULE ${ARGN})
  cuseam_configure_fake(${target})
  target_include_directories(${target} PRIVATE ../.. "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(${target} PRIVATE cuseam-fake-objects m)
  target_link_options(${target} PRIVATE LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${library} LIBRARY_OUTPUT_DIRECTORY "$<1:${cuseam_build_root}/lib/fake/${vendor}>")
endfunction()

# One for each HIP plugin, with that plugin's headers.
get_property(vendors GLOBAL PROPERTY CUSEAM_PLUGIN_VENDORS)
list(FILTER vendors INCLUDE REGEX "^hip")
foreach(hip IN LISTS vendors)
  cuseam_add_vendor_fake(${hip} amdhip64 fake_hip.c fake_hip_code.c fake_hip_graph.c fake_hip_memory.c)
  target_include_directories(cuseam-fake-${hip} SYSTEM PRIVATE
    "$<TARGET_PROPERTY:cuseam-${hip},CUSEAM_SDK_INCLUDE_DIR>")
  target_link_options(cuseam-fake-${hip} PRIVATE LINKER:-Bsymbolic)
endforeach()

if(CUSEAM_BUILD_PLUGIN_MUSA)
  # A function has the suffix _v2 if the fake knows an older signature under its name.
  file(READ ../functions.h list)
  string(REGEX MATCHALL "X\\([a-z_0-9]+, [A-Za-z0-9]+, [0-9]+," rows "${list}")
  set(symbols "")
  foreach(row IN LISTS rows)
    string(REGEX MATCH "X\\(([a-z_0-9]+), ([A-Za-z0-9]+), ([0-9]+)," _ "${row}")
    set(member ${CMAKE_MATCH_1})
    set(symbol mu${CMAKE_MATCH_2})
    set(version ${CMAKE_MATCH_3})
    if(version GREATER 11040)
      string(APPEND symbol _at_${version})
    elseif(list MATCHES "X\\(${CMAKE_MATCH_2}, ([0-9]+)\\)" AND CMAKE_MATCH_1 LESS version)
      string(APPEND symbol _v2)
    endif()
    string(APPEND symbols "#define SYMBOL_${member} ${symbol}\n")
  endforeach()
  file(CONFIGURE OUTPUT musa_symbols.h CONTENT "${symbols}")
  cuseam_add_vendor_fake(musa musa fake_musa.c)

  add_library(cuseam-fake-mtrtc MODULE fake_mtrtc.c)
  cuseam_configure_target(cuseam-fake-mtrtc)
  set_target_properties(cuseam-fake-mtrtc PROPERTIES
    OUTPUT_NAME mtrtc LIBRARY_OUTPUT_DIRECTORY "$<1:${cuseam_build_root}/lib/fake/musa>")
endif()
