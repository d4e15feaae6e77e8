/* Cold compiles of heavy template sources, against NVRTC reading the headers itself, and what --pch saves.
   They need no GPU. CUTLASS_PATH names a copy of CUTLASS, for the case that uses CuTe. */
#include "bench.h"

#include "base/os/library.h"
#include "base/text.h"

#include <unistd.h>

enum { ROUNDS = 5 };

/* Each source is compiled with a new NUMBER after its includes. */
typedef struct heavy_source {
    const char *includes, *kernel;
    char *own_folder; /* an -I option, or null */
    unsigned number, family;
} heavy_source;

static const char cub_includes[] =
    "#include <cub/block/block_reduce.cuh>\n#include <cub/block/block_scan.cuh>\n";
static const char cub_kernel[] = "extern \"C\" __global__ void k(int *p) {\n"
                                 "    int x = p[threadIdx.x] + NUMBER;\n"
                                 "    cub::BlockScan<int, 128>().InclusiveSum(x, x);\n"
                                 "    *p = cub::BlockReduce<int, 128>().Sum(x);\n"
                                 "}\n";
static const char cute_kernel[] =
    "extern \"C\" __global__ void k(float *p) {\n"
    "    using namespace cute;\n"
    "    auto tile = make_tensor(make_gmem_ptr(p), Shape<_64, _64>());\n"
    "    fill(local_partition(tile, Layout<Shape<_8, _8>>(), threadIdx.x), NUMBER);\n"
    "}\n";

static cuseam_compiler_info compiler = {.struct_size = sizeof compiler};
static seam_library *nvrtc;

static char *next_text(heavy_source *source) {
    char *text =
        seam_format("%sconstexpr int NUMBER = %u;\n%s", source->includes, ++source->number, source->kernel);
    if (!text) abort();
    return text;
}

static void compile_with(heavy_source *source, const char *const *options, size_t option_count) {
    char *text = next_text(source);
    const cuseam_source input = {
        .struct_size = sizeof input, .text = text, .options = options, .option_count = option_count};
    const cuseam_target target = {.struct_size = sizeof target, .arch = "sm_90"};
    cuseam_binary *binary;
    CUSEAM_ASSERT_OK(cuseam_compile(bench_instance, &input, &target, &binary));
    CUSEAM_ASSERT_OK(cuseam_binary_destroy(bench_instance, binary));
    free(text);
}

static void by_cuseam(void *user) {
    heavy_source *source = user;
    compile_with(source, (const char *[]){source->own_folder}, source->own_folder != NULL);
}

#define NVRTC(name, ...) ((int (*)(__VA_ARGS__))seam_library_function(nvrtc, "nvrtc" name))

static void by_nvrtc(void *user) {
    heavy_source *source = user;
    char *text = next_text(source), *sdk = seam_format("-I%s", compiler.include_dir),
         *cccl = seam_format("-I%s/cccl", compiler.include_dir);
    const char *options[6] = {"-arch=sm_90", sdk, cccl};
    int count = 3;
    if (source->own_folder) options[count++] = source->own_folder;
    if (source->own_folder) options[count++] = "-default-device"; /* CUTLASS has host functions */
    if (compiler.version >= 12090) options[count++] = "--no-cache";
    void *program;
    if (!sdk || !cccl ||
        NVRTC("CreateProgram", void **, const char *, const char *, int, void *,
              void *)(&program, text, "source.cu", 0, NULL, NULL) ||
        NVRTC("CompileProgram", void *, int, const char *const *)(program, count, options))
        abort();
    NVRTC("DestroyProgram", void **)(&program);
    free(cccl);
    free(sdk);
    free(text);
}

static double time_with_pch(heavy_source *source) {
    char family[32];
    (void)snprintf(family, sizeof family, "-DFAMILY=%u", source->family);
    const uint64_t began = bench_now_ns();
    compile_with(source, (const char *[]){"--pch", family}, 2);
    return (double)(bench_now_ns() - began);
}

/* Kernels of one family have the same options, so each round's first must make a new precompiled header. */
static void measure_pch(const char *name, heavy_source *source) {
    if (!bench_wanted(name)) return;
    if (compiler.version < 12080) {
        bench_skip_case(name, "precompiled headers need NVRTC 12.8");
        return;
    }
    const uint32_t rounds = bench_is_quick() ? 1 : ROUNDS;
    double samples[2 * ROUNDS];
    for (uint32_t round = 0; round < rounds; round++, source->family++) {
        samples[rounds + round] = time_with_pch(source);
        samples[round] = time_with_pch(source);
    }
    bench_report(
        &(bench_case){.name = name,
                      .rounds = rounds,
                      .contenders = {{.name = "second kernel"},
                                     {.name = "first kernel", .goal = BENCH_AT_MOST_TIMES, .target = 0.3}}},
        samples);
}

static void measure_cold(const char *name, heavy_source *source) {
    bench_measure(&(bench_case){
        .name = name,
        .user = source,
        .rounds = ROUNDS,
        .contenders = {
            {.name = "cuseam", .run = by_cuseam},
            {.name = "plain NVRTC", .run = by_nvrtc, .goal = BENCH_AT_MOST_TIMES, .target = 1.1}}});
}

static void find_compiler(void) {
    size_t count;
    CUSEAM_ASSERT_OK(cuseam_instance_compiler_count(bench_instance, &count));
    for (size_t i = 0; i < count && !nvrtc; i++) {
        CUSEAM_ASSERT_OK(cuseam_instance_compiler_info(bench_instance, i, &compiler));
        if (compiler.chosen && strcmp(compiler.plugin, "cuda") == 0)
            CUSEAM_ASSERT_OK(seam_library_open(compiler.path, &nvrtc));
    }
    if (!nvrtc) bench_skip("no NVRTC is installed");
}

/* Plain NVRTC is given two folders, so CUB must be in one of them. */
static bool has_cub(void) {
    bool found = false;
    for (int in_cccl = 0; in_cccl < 2 && !found; in_cccl++) {
        char *path = seam_format("%s%s/cub/version.cuh", compiler.include_dir, in_cccl ? "/cccl" : "");
        found = path && access(path, R_OK) == 0;
        free(path);
    }
    return found;
}

int main(int argc, char **argv) {
    const cuseam_instance_options options = {.struct_size = sizeof options,
                                             .flags = CUSEAM_INSTANCE_NO_CACHE};
    bench_begin(argc, argv);
    CUSEAM_ASSERT_OK(cuseam_instance_create(&options, &bench_instance));
    find_compiler();
    if (!has_cub()) bench_skip("CUB is not among the SDK's headers");

    heavy_source cub = {.includes = cub_includes, .kernel = cub_kernel};
    measure_cold("cold compile, CUB", &cub);
    const char *cutlass = getenv("CUTLASS_PATH");
    if (cutlass) {
        heavy_source cute = {.includes = "#include <cute/tensor.hpp>\n",
                             .kernel = cute_kernel,
                             .own_folder = seam_format("-I%s/include", cutlass)};
        measure_cold("cold compile, CuTe", &cute);
        free(cute.own_folder);
    } else if (bench_wanted("cold compile, CuTe")) {
        bench_skip_case("cold compile, CuTe", "CUTLASS_PATH is not set");
    }
    measure_pch("compile with --pch, CUB", &cub);
    return bench_end();
}
