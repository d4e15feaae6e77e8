/* What is compiled at run time also runs. The sources in share/compile are those of
 * tests/unit/compile/kernels. */
#include "busy.h"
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
    FAILS(CUSEAM_ERROR_NOT_FOUND, "_Z5scalePf", cuseam_module_function(device, module, "scal", &function));
    cr_assert(strstr(cuseam_last_error(), "extern \"C\""));
}

static cuseam_binary_info info_of(cuseam_binary *binary) {
    cuseam_binary_info info = {.struct_size = sizeof info};
    OK(cuseam_binary_get_info(instance, binary, &info));
    return info;
}

static bool is_cuda(void) {
    return strncmp(test_selector(), "cuda", strlen("cuda")) == 0;
}

Test(compile, finds_a_cxx_kernel_by_its_plain_name_or_lists_the_candidates) {
    if (test_has_first_plugin()) cr_skip_test("the plugin of 1.0 finds only symbols");
    const cuseam_source source = {
        .struct_size = sizeof source,
        .text = "namespace maths {\n"
                "__device__ int factor = 3;\n"
                "template <class T> __global__ void triple(T *value) { *value *= factor; }\n"
                "template __global__ void triple(float *);\n"
                "template __global__ void triple(int *);\n"
                "__global__ void clear(int *value) { *value = 0; }\n"
                "}\n"};
    OpaqueCUmodule module;
    OpaqueCUfunction function, by_symbol;
    OK(cuseam_module_compile(device, &source, &module));
    OK(cuseam_module_function(device, module, "maths::clear", &function));
    OK(cuseam_module_function(device, module, "_ZN5maths5clearEPi", &by_symbol));
    cr_assert_arr_eq(&function, &by_symbol, sizeof function);
    FAILS(CUSEAM_ERROR_NOT_FOUND, "maths::clear(int*)",
          cuseam_module_function(device, module, "clear", &function));
    FAILS(CUSEAM_ERROR_NOT_FOUND, "maths::triple<float>(float*)",
          cuseam_module_function(device, module, "maths::triple", &function));
    cr_assert(strstr(cuseam_last_error(), "maths::triple<int>(int*)") &&
              !strstr(cuseam_last_error(), "clear"));
    int32_t whole = 7;
    run(module, "maths::triple<int>", 1, &whole, sizeof whole, NULL);
    cr_assert_eq(whole, 21);
}

Test(compile, gives_a_source_its_devices_own_features) {
    cuseam_source source = templates;
    source.flags = CUSEAM_SOURCE_ARCH_SPECIFIC;
    const cuseam_target target = {.struct_size = sizeof target, .device = device};
    cuseam_binary *binary;
    if (test_has_first_plugin()) {
        FAILS(CUSEAM_ERROR_UNSUPPORTED, "ARCH_SPECIFIC", cuseam_compile(instance, &source, &target, &binary));
        return;
    }
    cuseam_device_info gpu = {.struct_size = sizeof gpu};
    OK(cuseam_device_get_info(device, &gpu));
    OK(cuseam_compile(instance, &source, &target, &binary));
    const cuseam_binary_info info = info_of(binary);
    if (info.format == CUSEAM_CODE_MACHINE)
        cr_assert_str_eq(info.arch + strlen(gpu.arch), is_cuda() && gpu.compute_major >= 9 ? "a" : "");
    OpaqueCUmodule module;
    int32_t whole = 7;
    OK(cuseam_module_load_binary(device, binary, &module));
    run(module, names[1], 1, &whole, sizeof whole, NULL);
    cr_assert_eq(whole, 21);
}

/* The fake driver's linker gives back its first input, so that has all that the kernel's twin needs. */
static void expect_linked_sources_run(uint32_t flags) {
    cuseam_source caller = templates;
    caller.flags = flags;
    caller.text = "__device__ int same(int value);\n"
                  "extern \"C\" __device__ int zero();\n"
                  "namespace maths {\n"
                  "__device__ int factor = 3;\n"
                  "template <class T> __global__ void triple(T *value) { *value *= same(factor) + zero(); }\n"
                  "}\n";
    const cuseam_source callee = {.struct_size = sizeof callee,
                                  .text = "__device__ int same(int value) { return value; }"};
    const cuseam_source object = {.struct_size = sizeof object,
                                  .flags = CUSEAM_SOURCE_OBJECT,
                                  .text = ".version 7.0\n.target sm_52\n.address_size 64\n"
                                          ".visible .func (.param .b32 result) zero() {\n"
                                          "    st.param.b32 [result], 0;\n"
                                          "    ret;\n"
                                          "}\n"};
    const cuseam_source *const sources[] = {&caller, &callee, &object};
    const cuseam_target target = {.struct_size = sizeof target, .device = device};
    cuseam_binary *binary;
    if (test_has_first_plugin() || !is_cuda()) {
        FAILS(CUSEAM_ERROR_UNSUPPORTED, "cannot link", cuseam_link(instance, sources, 3, &target, &binary));
        return;
    }
    OpaqueCUmodule module;
    int32_t whole = 7;
    OK(cuseam_link(instance, sources, 3, &target, &binary));
    OK(cuseam_module_load_binary(device, binary, &module));
    run(module, names[1], 1, &whole, sizeof whole, NULL);
    cr_assert_eq(whole, 21);
    if (!test_fake())
        FAILS(CUSEAM_ERROR_COMPILE, "zero", cuseam_link(instance, sources, 2, &target, &binary));
}

Test(compile, links_sources_and_objects_with_either_linker) {
    expect_linked_sources_run(0);
    expect_linked_sources_run(CUSEAM_SOURCE_ARCH_SPECIFIC);
    test_set_environment("CUSEAM_NVJITLINK", test_build_path("no-such-library"));
    expect_linked_sources_run(0);
    expect_linked_sources_run(CUSEAM_SOURCE_ARCH_SPECIFIC);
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
