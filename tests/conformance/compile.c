/* What is compiled at run time also runs. The sources in share/compile are those of
 * tests/unit/compile/kernels. */
#include "support.h"

static void open_with_compiler(void) {
    test_open();
    test_require(CUSEAM_FEATURE_KERNELS);
    const cuseam_source source = {.struct_size = sizeof source, .text = "__global__ void nothing() {}"};
    OpaqueCUmodule module;
    if (cuseam_module_compile(device, &source, &module) == CUSEAM_ERROR_NO_COMPILER)
        cr_skip_test("%s", cuseam_last_error());
}

TestSuite(compile, .init = open_with_compiler, .fini = test_close, .timeout = TEST_TIMEOUT);

static const char *const names[] = {"maths::triple<float>", "maths::triple<int>", "&maths::factor"};
static const cuseam_source templates = {
    .struct_size = sizeof(cuseam_source),
    .text = "namespace maths {\n"
            "__device__ int factor = 3;\n"
            "template <class T> __global__ void triple(T *value) { *value *= factor; }\n"
            "}\n",
    .name_expressions = names,
    .name_expression_count = 3};

/* Runs one block over `values`, which are the kernel's first argument. `second` may be null. */
static void run(OpaqueCUmodule module, const char *name, uint32_t threads, void *values, size_t size,
                const float *second) {
    const OpaqueCUstream stream = {{0}};
    OpaqueCUfunction function;
    OpaqueCUdeviceptr memory;
    const cuseam_launch_config shape = cuseam_grid_1d(threads, threads);
    const void *const arguments[] = {&memory, second};
    const size_t sizes[] = {sizeof memory, sizeof *second};
    OK(cuseam_module_function(device, module, name, &function));
    OK(cuseam_alloc(device, size, &memory));
    OK(cuseam_upload(device, memory, values, size, stream));
    OK(cuseam_launch(device, function, &shape, stream, arguments, sizes, second ? 2 : 1));
    OK(cuseam_download(device, values, memory, size, stream));
    OK(cuseam_stream_sync(device, stream));
}

/* A fake driver runs a twin written in C, which would say nothing about these headers. */
static OpaqueCUmodule compile_for_a_real_gpu(const char *path) {
    if (test_fake()) cr_skip_test("only a real GPU runs the compiled code");
    const cuseam_source source = {.struct_size = sizeof source, .path = test_build_path(path)};
    OpaqueCUmodule module;
    OK(cuseam_module_compile(device, &source, &module));
    return module;
}

static void expect_templates_run(cuseam_code_format format) {
    const cuseam_target target = {.struct_size = sizeof target, .format = format, .device = device};
    cuseam_binary *binary;
    const cuseam_status status = cuseam_compile(instance, &templates, &target, &binary);
    if (status == CUSEAM_ERROR_NO_COMPILER) cr_skip_test("%s", cuseam_last_error());
    OK(status);
    cuseam_binary_info info = {.struct_size = sizeof info};
    OK(cuseam_binary_get_info(instance, binary, &info));
    cr_assert_eq(info.format, format);
    OpaqueCUmodule module;
    OK(cuseam_module_load_binary(device, binary, &module));
    float real = 1.5F;
    int32_t whole = 7;
    run(module, names[0], 1, &real, sizeof real, NULL);
    run(module, names[1], 1, &whole, sizeof whole, NULL);
    cr_assert(real == 4.5F && whole == 21);
    OpaqueCUdeviceptr factor;
    uint64_t size;
    OK(cuseam_module_global(device, module, names[2], &factor, &size));
    cr_assert_eq(size, sizeof whole);
}

Test(compile, finds_templates_by_name_expression_in_machine_code) {
    expect_templates_run(CUSEAM_CODE_MACHINE);
}

Test(compile, finds_templates_by_name_expression_in_ptx) {
    expect_templates_run(CUSEAM_CODE_PTX);
}

Test(compile, lists_the_kernels_when_a_name_is_missing) {
    const cuseam_source source = {.struct_size = sizeof source, .text = "__global__ void scale(float *) {}"};
    OpaqueCUmodule module;
    OpaqueCUfunction function;
    OK(cuseam_module_compile(device, &source, &module));
    FAILS(CUSEAM_ERROR_NOT_FOUND, "_Z5scalePf", cuseam_module_function(device, module, "scale", &function));
    cr_assert(strstr(cuseam_last_error(), "extern \"C\""));
}

Test(compile, runs_the_standard_headers) {
    const float four = 4;
    uint32_t failures = UINT32_MAX;
    int32_t sum = 0;
    run(compile_for_a_real_gpu("share/compile/standard.cu"), "standard", 1, &failures, sizeof failures,
        &four);
    cr_assert_eq(failures, 0);
    run(compile_for_a_real_gpu("share/compile/library.cu"), "library", 1, &sum, sizeof sum, NULL);
    cr_assert_eq(sum, 32768);
}

Test(compile, runs_half_floats_groups_and_matrix_fragments) {
    float results[2] = {0};
    run(compile_for_a_real_gpu("share/compile/sdk.cu"), "sdk", 32, results, sizeof results, NULL);
    cr_assert(results[0] == 31 * 16 && results[1] == 16 * 2 * 3);
}

Test(compile, runs_cubs_block_primitives) {
    int32_t values[129] = {0}, total = 0;
    for (int32_t i = 0; i < 128; i++) values[i] = i * 37 % 128;
    run(compile_for_a_real_gpu("share/compile/cub.cu"), "blocks", 128, values, sizeof values, NULL);
    for (int32_t i = 0; i < 128; i++) {
        cr_assert_eq(values[i], i * (i + 1) / 2);
        total += values[i];
    }
    cr_assert_eq(values[128], total);
}
