find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(seeds "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_LIST_DIR}/compile_seeds.py")
cuseam_add_fuzzer(code
  SOURCES plugin-cuda/module/code.c plugin-cuda/module/elf.c plugin-cuda/module/ptx.c
    plugin-cuda/module/demangle.c SEEDS ${seeds} code)
cuseam_add_fuzzer(source
  SOURCES plugin-cuda/compile/headers/decode.c plugin-cuda/compile/headers/macros.c plugin-cuda/compile/headers/scan.c
  SEEDS ${seeds} source)
if(TARGET cuseam-xxhash)
  cuseam_add_fuzzer(cache_entry
    SOURCES plugin-cuda/compile/cache/entry.c plugin-cuda/compile/cache/hash.c LIBRARIES cuseam-xxhash SEEDS ${seeds} cache_entry)
endif()
