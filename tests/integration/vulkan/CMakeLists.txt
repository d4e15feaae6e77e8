if(NOT CUSEAM_BUILD_PLUGIN_CUDA OR WIN32)
  return()
endif()

include("${PROJECT_SOURCE_DIR}/examples/vulkan-frames/engine.cmake")
if(NOT TARGET cuseam-vulkan-engine)
  message(STATUS "cuseam: the Vulkan tests are skipped, because Vulkan's headers and loader were not found")
  return()
endif()

# On lavapipe and a fake driver; with CUSEAM_TEST_DEVICE=cuda, on a GPU. One job, as a test reads free memory.
cuseam_add_suite(vulkan fixture.c device.c buffer.c image.c kernels.c semaphore.c cycles.c faults.c chain.c
  planes.c processes.c resize.c ../process/peer.c)
target_link_libraries(test-vulkan PRIVATE cuseam-vulkan-engine)
add_test(NAME vulkan COMMAND test-vulkan --jobs 1)
if(TARGET vulkan-frames)
  target_sources(test-vulkan PRIVATE example.c)
  add_dependencies(test-vulkan vulkan-frames)
endif()

# The header alone, as an engine that loads Vulkan by itself has it.
add_library(vulkan-header-c OBJECT header.c)
cuseam_configure_product(vulkan-header-c)
target_link_libraries(vulkan-header-c PRIVATE cuseam::vulkan)
target_include_directories(vulkan-header-c SYSTEM PRIVATE
  "$<TARGET_PROPERTY:cuseam-vulkan-engine,INTERFACE_INCLUDE_DIRECTORIES>")
find_program(CUSEAM_TEST_CXX NAMES c++ clang++)
if(CUSEAM_TEST_CXX)
  add_test(NAME vulkan-header-c++ COMMAND "${CUSEAM_TEST_CXX}" -x c++ -std=c++17 -fsyntax-only -Wall -Wextra
    -Wpedantic -Wconversion -Werror "-I$<JOIN:$<TARGET_PROPERTY:vulkan-header-c,INCLUDE_DIRECTORIES>,;-I>"
    "${CMAKE_CURRENT_SOURCE_DIR}/header.c" COMMAND_EXPAND_LISTS)
endif()
