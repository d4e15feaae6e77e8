# Tests that put the whole library under strain: faults, bad input, races, long runs and the end of a process.
include("${PROJECT_SOURCE_DIR}/cmake/add_subfolders.cmake")
