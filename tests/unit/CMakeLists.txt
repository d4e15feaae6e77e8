# Tests of one part of cuseam each, in a setting that the test itself prepares.
include("${PROJECT_SOURCE_DIR}/cmake/add_subfolders.cmake")
