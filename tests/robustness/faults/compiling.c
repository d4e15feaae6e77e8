/* The workflows of the compiler: its search, a compile and the cache. */
#include "sweep.h"

static void write_file(const char *name, const char *first, const char *rest) {
    FILE *file = fopen(sweep_path(name), "w");
    cr_assert(file && fprintf(file, "%s%s", first, rest) > 0 && fclose(file) == 0);
}

static void write_sources(void) {
    write_file("beside.h", "#pragma once\n", "#include <cuda_fp16.h>\n");
    write_file("main.cu", "#include \"beside.h\"\n#include <given.h>\n#include <stdint.h>\n",
               test_kernels_ptx);
}

static cuseam_status compile_file(cuseam_binary **binary, cuseam_binary_info *info) {
    const cuseam_header header = {.name = "given.h", .text = "#define GIVEN 1\n"};
    const cuseam_source source = {.struct_size = sizeof source,
                                  .path = sweep_path("main.cu"),
                                  .headers = &header,
                                  .header_count = 1,
                                  .include_dirs = (const char *[]){"/no such folder"},
                                  .include_dir_count = 1,
                                  .defines = (const char *[]){"SIZE=4"},
                                  .define_count = 1,
                                  .options = (const char *[]){"--use_fast_math", "-I/nor this"},
                                  .option_count = 2,
                                  .name_expressions = (const char *[]){"affine<int>"},
                                  .name_expression_count = 1};
    const cuseam_target target = {.struct_size = sizeof target, .device = device};
    STEP(cuseam_compile(instance, &source, &target, binary));
    *info = (cuseam_binary_info){.struct_size = sizeof *info};
    STEP(cuseam_binary_get_info(instance, *binary, info));
    EXPECT(strncmp(info->code, test_kernels_ptx, strlen(test_kernels_ptx)) == 0 &&
           strstr(info->log, "warning"));
    return CUSEAM_OK;
}

static cuseam_status caching(void) {
    cuseam_binary *binary;
    cuseam_binary_info first, second;
    cuseam_cache_info cache = {.struct_size = sizeof cache};
    STEP(cuseam_cache_clear(instance));
    CUSEAM_TRY(compile_file(&binary, &first));
    CUSEAM_TRY(compile_file(&binary, &second));
    STEP(cuseam_cache_get_info(instance, &cache));
    EXPECT(sweep_fault_has_occurred() ||
           (first.cache == CUSEAM_CACHE_MISS && second.cache == CUSEAM_CACHE_HIT && cache.entry_count == 1));
    STEP(cuseam_binary_destroy(instance, binary));
    return CUSEAM_OK;
}
SWEEP(caching, .needs_gpu = true, .no_driver_calls = true, .prepare = write_sources)

static cuseam_status compiling(void) {
    /* A source that tells the time is never cached. */
    const cuseam_source source = {.struct_size = sizeof source,
                                  .text = test_kernels_ptx,
                                  .defines = (const char *[]){"WHEN=__TIME__"},
                                  .define_count = 1,
                                  .name_expressions = (const char *[]){"affine<int>"},
                                  .name_expression_count = 1};
    /* UTF-16, which is decoded. */
    const cuseam_source wrong = {.struct_size = sizeof wrong, .text = "\xff\xfex\0", .text_size = 4};
    cuseam_binary *binary;
    OpaqueCUmodule module;
    OpaqueCUfunction affine;
    STEP(cuseam_module_compile(device, &source, &module));
    STEP(cuseam_module_function(device, module, "affine<int>", &affine));
    REFUSED_STEP(CUSEAM_ERROR_COMPILE, cuseam_compile(instance, &wrong, NULL, &binary));
    return CUSEAM_OK;
}
SWEEP(compiling, .needs_gpu = true)

/* The fake toolkit has no nvJitLink, so the driver links. */
static cuseam_status linking(void) {
    const cuseam_source source = {.struct_size = sizeof source,
                                  .flags = CUSEAM_SOURCE_ARCH_SPECIFIC,
                                  .text = test_kernels_ptx,
                                  .name_expressions = (const char *[]){"affine<int>"},
                                  .name_expression_count = 1};
    const cuseam_source object = {
        .struct_size = sizeof object, .flags = CUSEAM_SOURCE_OBJECT, .path = sweep_path("object.ptx")};
    const cuseam_source *const sources[] = {&source, &object};
    const cuseam_target target = {.struct_size = sizeof target, .device = device};
    cuseam_binary *binary;
    cuseam_binary_info info = {.struct_size = sizeof info};
    const char *lowered;
    STEP(cuseam_cache_clear(instance));
    STEP(cuseam_link(instance, sources, 2, &target, &binary));
    STEP(cuseam_binary_get_info(instance, binary, &info));
    STEP(cuseam_binary_lowered_name(instance, binary, "affine<int>", &lowered));
    EXPECT(strcmp(info.arch, "sm_90a") == 0 && info.file_count == 1 && strstr(info.code, lowered));
    return CUSEAM_OK;
}

static void write_object(void) {
    write_file("object.ptx", "", test_kernels_ptx);
}
SWEEP(linking, .needs_gpu = true, .prepare = write_object)

static cuseam_status listing_compilers(void) {
    cuseam_compiler_info info = {.struct_size = sizeof info};
    size_t count;
    STEP(cuseam_instance_compiler_count(instance, &count));
    STEP(cuseam_instance_compiler_info(instance, 0, &info));
    EXPECT(count >= 1 && strcmp(info.plugin, "cuda") == 0 && info.chosen && info.version == 12000 &&
           *info.include_dir);
    return CUSEAM_OK;
}
SWEEP(listing_compilers, .needs_gpu = true, .no_driver_calls = true)

static void name_only_the_toolkit(void) {
    test_set_environment("CUSEAM_NVRTC", NULL);
    test_set_environment("CUDA_HOME", test_build_path(TEST_FAKE_TOOLKIT));
}

/* A fault must not make the search pass over the toolkit and take another. */
static cuseam_status searching_for_a_compiler(void) {
    cuseam_native_function function;
    int count = 0;
    STEP(cuseam_native_compiler_function(device, "nvrtcGetNumSupportedArchs", 0, &function));
    EXPECT(((int (*)(int *))function)(&count) == 0 && count == 1);
    return CUSEAM_OK;
}
SWEEP(searching_for_a_compiler, .needs_gpu = true, .no_driver_calls = true, .prepare = name_only_the_toolkit)
