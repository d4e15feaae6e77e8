if(NOT CUSEAM_BUILD_PLUGIN_CUDA OR WIN32)
  return()
endif()

include("${PROJECT_SOURCE_DIR}/examples/opengl-frames/engine.cmake")
if(NOT TARGET cuseam-opengl-engine)
  message(STATUS "cuseam: the OpenGL tests are skipped, because EGL's and OpenGL's headers and loaders were not found")
  return()
endif()

# On the fake driver's pretend OpenGL; with CUSEAM_TEST_DEVICE=cuda, on a GPU through EGL.
cuseam_add_suite(opengl opengl.c)
target_link_libraries(test-opengl PRIVATE cuseam-opengl-engine)
add_test(NAME opengl COMMAND test-opengl --filter "opengl/*")
add_test(NAME opengl-engine COMMAND test-opengl --filter "engine/*")
