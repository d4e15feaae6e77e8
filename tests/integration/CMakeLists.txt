# Tests of cuseam together with something else: build systems, other processes, Vulkan, the CUDA SDK, a shell.
include("${PROJECT_SOURCE_DIR}/cmake/add_subfolders.cmake")
