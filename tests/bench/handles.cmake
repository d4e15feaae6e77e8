if(NOT WIN32)
  cuseam_add_benchmark(handles handles.c)
  target_include_directories(bench-handles PRIVATE ..)
endif()
