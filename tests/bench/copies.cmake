cuseam_add_benchmark(batch batch.c peers.c)
cuseam_add_benchmark(transfer transfer.c peers.c)
cuseam_add_benchmark(pitched pitched.c)
cuseam_add_benchmark(calls calls.c peers.c)
if(WIN32)
  return()
endif()

cuseam_add_benchmark(calls-fake calls.c peers.c)
target_compile_definitions(bench-calls-fake PRIVATE ON_FAKE_DRIVER)
add_dependencies(bench-calls-fake cuseam-fake-13.0)
cuseam_add_benchmark(startup startup.c)

find_program(CUSEAM_BENCH_NVCC nvcc HINTS "${CUSEAM_CUDA_INCLUDE_DIR}/../bin")
set(CUSEAM_BENCH_ARCH native CACHE STRING "The GPU that nvcc builds the benchmarks' peers for, such as sm_90")
if(CUSEAM_BENCH_NVCC)
  set(peers "${cuseam_build_root}/lib/bench-peers.so")
  add_custom_command(OUTPUT "${peers}" DEPENDS peers.cu peers.h bench.h VERBATIM
    COMMAND "${CUSEAM_BENCH_NVCC}" -O2 -std=c++17 "-arch=${CUSEAM_BENCH_ARCH}" -shared -Xcompiler -fPIC
      "-I${PROJECT_SOURCE_DIR}/include-public" "${CMAKE_CURRENT_SOURCE_DIR}/peers.cu" -o "${peers}")
  add_custom_target(bench-peers DEPENDS "${peers}")
  add_dependencies(benchmarks bench-peers)
endif()
