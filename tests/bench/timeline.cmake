if(NOT WIN32)
  cuseam_add_benchmark(timeline timeline.c)
endif()
