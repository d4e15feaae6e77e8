/* From source text to a launchable kernel with a warm cache. Each sample is the first compile of a new
   process whose device is open, and the kernel's result is checked. */
#include "bench.h"

#include <inttypes.h>

enum { ROUNDS = 5 };

static int measure_here(const char *text) {
    bench_open(NULL);
    OpaqueCUdeviceptr out;
    CUSEAM_ASSERT_OK(cuseam_alloc(bench_device, sizeof(int32_t), &out));
    CUSEAM_ASSERT_OK(cuseam_device_sync(bench_device));

    const cuseam_source source = {.struct_size = sizeof source, .text = text};
    OpaqueCUmodule module;
    OpaqueCUfunction function;
    const uint64_t began = bench_now_ns();
    CUSEAM_ASSERT_OK(cuseam_module_compile(bench_device, &source, &module));
    CUSEAM_ASSERT_OK(cuseam_module_function(bench_device, module, "store", &function));
    const uint64_t took = bench_now_ns() - began;

    const cuseam_launch_config shape = cuseam_grid_1d(1, 1);
    const void *const argument = &out;
    const size_t size = sizeof out;
    int32_t value = 0;
    CUSEAM_ASSERT_OK(cuseam_launch(bench_device, function, &shape, bench_stream, &argument, &size, 1));
    CUSEAM_ASSERT_OK(cuseam_download(bench_device, &value, out, sizeof value, bench_stream));
    CUSEAM_ASSERT_OK(cuseam_stream_sync(bench_device, bench_stream));
    CUSEAM_ASSERT_OK(cuseam_instance_destroy(bench_instance));
    printf("%" PRIu64 "\n", took);
    return value != 42;
}

/* Gives the number that a command prints, or 0 if it fails. */
static double sample(const char *command) {
    char line[64] = "";
    FILE *child = popen(command, "r"); /* NOLINT(cert-env33-c) */
    if (!child) return 0;
    const bool printed = fgets(line, sizeof line, child) != NULL;
    return pclose(child) == 0 && printed ? strtod(line, NULL) : 0;
}

static void set_to_build_path(const char *variable, const char *relative) {
    char *path = bench_build_path(relative);
    setenv(variable, path, 1);
    free(path);
}

static void compare(const char *name, const char *text, double limit_ns) {
    static const char *const commands[] = {"\"$WARM_PROGRAM\" --child \"$WARM_SOURCE\"",
                                           "python3 \"$WARM_SCRIPT\" cupy \"$WARM_SOURCE\" 2>/dev/null",
                                           "python3 \"$WARM_SCRIPT\" cuda.core \"$WARM_SOURCE\" 2>/dev/null"};
    enum { CONTENDERS = sizeof commands / sizeof *commands };
    if (!bench_wanted(name)) return;
    setenv("WARM_SOURCE", text, 1);
    bench_case test = {.name = name,
                       .rounds = bench_is_quick() ? 1 : ROUNDS,
                       .contenders = {{.name = "cuseam", .goal = BENCH_UNDER_NS, .target = limit_ns},
                                      {.name = "CuPy", .goal = BENCH_TIMES_FASTER, .target = 15},
                                      {.name = "cuda.core", .goal = BENCH_TIMES_FASTER, .target = 10}}};
    /* The first run of each fills its cache. */
    for (uint32_t who = 0; who < CONTENDERS; who++) test.contenders[who].absent = sample(commands[who]) == 0;
    if (test.contenders[0].absent) {
        bench_skip_case(name, "the kernel did not compile or run");
        return;
    }
    double samples[CONTENDERS * ROUNDS] = {0};
    for (uint32_t round = 0; round < test.rounds; round++) {
        for (uint32_t who = 0; who < CONTENDERS; who++) {
            if (test.contenders[who].absent) continue;
            samples[who * test.rounds + round] = sample(commands[who]);
            if (samples[who * test.rounds + round] == 0) abort();
        }
    }
    bench_report(&test, samples);
}

int main(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], "--child") == 0) return measure_here(argv[2]);
    bench_begin(argc, argv);
    bench_open(NULL);
    set_to_build_path("WARM_PROGRAM", "bin/bench-warm-start");
    set_to_build_path("WARM_SCRIPT", "share/bench/warm_start.py");
    set_to_build_path("CUSEAM_CACHE_DIR", "warm-start/cuseam");
    set_to_build_path("CUPY_CACHE_DIR", "warm-start/cupy");
    set_to_build_path("WARM_CUDA_CORE_CACHE", "warm-start/cuda-core");
    compare("warm start, simple kernel", "extern \"C\" __global__ void store(int *out) { *out = 42; }", 2e6);
    compare("warm start, cuda_fp16.h",
            "#include <cuda_fp16.h>\n"
            "extern \"C\" __global__ void store(int *out) {\n"
            "    *out = __half2int_rn(__hadd(__int2half_rn(threadIdx.x + 40), __float2half(2)));\n"
            "}",
            5e6);
    return bench_end();
}
