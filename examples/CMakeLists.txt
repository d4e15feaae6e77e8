include(../cmake/add_subfolders.cmake)
