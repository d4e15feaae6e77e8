if(NOT WIN32)
  cuseam_add_benchmark(sleeping sleeping.c)
endif()
