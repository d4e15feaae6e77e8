include(../example.cmake)
cuseam_add_example(decode main.c reference.c)
target_link_libraries(example-decode PRIVATE cuseam-example-common $<$<NOT:$<PLATFORM_ID:Windows>>:m>)

foreach(file kernels.cu kernels.h)
  configure_file(${file} "${cuseam_build_root}/share/cuseam/decode/${file}" COPYONLY)
endforeach()
