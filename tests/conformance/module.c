/* Modules from each form of code, and their kernels and globals. */
#include "work.h"

TestSuite(modules, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

static const cuseam_source source = {
    .struct_size = sizeof source,
    .text = "__device__ unsigned test_total = 100;\n"
            "extern \"C\" __global__ void test_affine(unsigned *values, unsigned count, unsigned factor,\n"
            "                                       unsigned addend) {\n"
            "    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n"
            "    if (i < count) values[i] = values[i] * factor + addend;\n"
            "}\n"};

/* Runs the module's kernel on its own global, and checks that the kernel's parameters are known. */
static void check_module(OpaqueCUmodule module) {
    const OpaqueCUstream stream = CUSEAM_DEFAULT_STREAM;
    const OpaqueCUfunction affine = test_function(module, "test_affine");
    OpaqueCUdeviceptr total;
    OK(cuseam_module_global(device, module, "test_total", &total, NULL));
    OK(test_launch_affine(affine, total, 1, 3, 4, stream));
    cr_assert_eq(test_read_word(total, stream), 304);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "takes 4",
          CUSEAM_LAUNCH(device, affine, cuseam_grid_1d(1, 1), stream, total));
    OK(cuseam_module_destroy(device, module));
}

/* Loads from a block of exactly `size` bytes, so that a sanitizer sees any read past it. */
static cuseam_status load_copy(const void *code, uint64_t size, OpaqueCUmodule *module) {
    void *copy = malloc(size);
    cr_assert(copy);
    const cuseam_status status = cuseam_module_load(device, memcpy(copy, code, size), size, module);
    free(copy);
    return status;
}

static void check_code(const void *code, uint64_t size) {
    OpaqueCUmodule module;
    OK(load_copy(code, size, &module));
    check_module(module);
    FAILS(CUSEAM_ERROR_INVALID_CODE, "", load_copy(code, size - 8, &module));
    cr_assert(CUSEAM_IS_NULL(module));
}

Test(modules, load_from_ptx_without_a_zero_byte) {
    test_require(CUSEAM_FEATURE_KERNELS);
    check_code(test_kernels_ptx, strlen(test_kernels_ptx));
}

/* A fatbin with one uncompressed entry, laid out as the toolkit's fatbinary does. */
static void check_as_fatbin(const cuseam_binary_info *cubin) {
    const cuseam_device_info info = test_device_info();
    const uint32_t padded = ((uint32_t)cubin->code_size + 7) & ~7U;
    const uint32_t arch = info.compute_major * 10 + info.compute_minor;
    const uint32_t headers[20] = {0xba55ed50, 0x00100001, 64 + padded, 0,    0x01010002, 64, padded, 0,
                                  0,          0,          0x00010008,  arch, 0,          0,  0x11};
    char *fatbin = calloc(1, sizeof headers + padded);
    cr_assert(fatbin);
    memcpy(fatbin, headers, sizeof headers);
    memcpy(fatbin + sizeof headers, cubin->code, cubin->code_size);
    check_code(fatbin, sizeof headers + padded);
    free(fatbin);
}

Test(modules, load_from_source_a_binary_a_cubin_and_a_fatbin) {
    test_require(CUSEAM_FEATURE_KERNELS);
    if (test_device_info().vendor != CUSEAM_VENDOR_CUDA && test_fake())
        cr_skip_test("the fake driver reads only NVIDIA's machine code");
    OpaqueCUmodule module;
    check_module(test_compile(&source));

    const cuseam_target target = {sizeof target, CUSEAM_CODE_MACHINE, .device = device};
    cuseam_binary *binary;
    cuseam_binary_info info = {.struct_size = sizeof info};
    OK(cuseam_compile(instance, &source, &target, &binary));
    OK(cuseam_binary_get_info(instance, binary, &info));
    check_code(info.code, info.code_size);
    if (test_device_info().vendor == CUSEAM_VENDOR_CUDA) check_as_fatbin(&info);
    OK(cuseam_module_load_binary(device, binary, &module));
    OK(cuseam_binary_destroy(instance, binary));
    check_module(module);
}

Test(modules, refuse_code_that_is_none_or_not_for_this_device) {
    const char *const texts[] = {
        "this is not code",
        ".version 99.0\n.target sm_52\n.address_size 64\n.visible .entry f() { ret; }\n",
        ".version 7.0\n.target sm_990\n.address_size 64\n.visible .entry f() { ret; }\n",
    };
    const bool has_kernels = test_support(CUSEAM_FEATURE_KERNELS) != CUSEAM_SUPPORT_ABSENT;
    OpaqueCUmodule module;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        FAILS(has_kernels ? CUSEAM_ERROR_INVALID_CODE : CUSEAM_ERROR_UNSUPPORTED,
              has_kernels ? "" : "kernels", load_copy(texts[i], strlen(texts[i]), &module));
    if (has_kernels) check_module(test_load_kernels());
}

Test(modules, have_globals_of_their_own_that_the_host_reads_and_writes) {
    const OpaqueCUstream stream = CUSEAM_DEFAULT_STREAM;
    const OpaqueCUmodule module = test_load_kernels(), other = test_load_kernels();
    const OpaqueCUfunction count = test_function(module, "test_count");
    OpaqueCUdeviceptr total, step, again, other_total;
    uint64_t size;
    OK(cuseam_module_global(device, module, "test_total", &total, &size));
    OK(cuseam_module_global(device, module, "test_total", &again, NULL));
    OK(cuseam_module_global(device, module, "test_step", &step, NULL));
    OK(cuseam_module_global(device, other, "test_total", &other_total, NULL));
    cr_assert(size == 4 && TEST_SAME(total, again));

    const uint32_t seven = 7;
    OK(CUSEAM_LAUNCH(device, count, cuseam_grid_1d(2, 2), stream));
    OK(cuseam_upload(device, step, &seven, 4, stream));
    OK(CUSEAM_LAUNCH(device, count, cuseam_grid_1d(1, 1), stream));
    cr_assert(test_read_word(total, stream) == 117 && test_read_word(other_total, stream) == 100);
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "past the end", cuseam_fill(device, total, 0, 1, 5, stream));
    cr_assert_neq(cuseam_free(device, total), CUSEAM_OK);
    cr_assert_eq(test_read_word(total, stream), 117);
}

Test(modules, name_what_exists_when_a_name_is_wrong) {
    const OpaqueCUmodule module = test_load_kernels();
    OpaqueCUfunction function;
    OpaqueCUdeviceptr global;
    FAILS(CUSEAM_ERROR_NOT_FOUND, "test_bounded",
          cuseam_module_function(device, module, "test_afine", &function));
    FAILS(CUSEAM_ERROR_NOT_FOUND, "test_totl",
          cuseam_module_global(device, module, "test_totl", &global, NULL));
    cr_assert(CUSEAM_IS_NULL(function) && CUSEAM_IS_NULL(global));
    cr_assert(TEST_SAME(test_function(module, "test_count"), test_function(module, "test_count")));
}

Test(modules, are_destroyed_after_their_launches_and_take_their_kernels_along) {
    const OpaqueCUmodule module = test_load_kernels();
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUdeviceptr word = test_alloc(4);
    OpaqueCUfunction affine = test_function(module, "test_affine");
    cuseam_memory_info info = {.struct_size = sizeof info};
    OpaqueCUdeviceptr total;
    OK(cuseam_module_global(device, module, "test_total", &total, NULL));
    cr_assert_neq(cuseam_function_forget(device, affine), CUSEAM_OK);
    OK(test_launch_affine(affine, word, 1, 0, 11, stream));
    OK(cuseam_module_destroy(device, module));
    cr_assert_eq(test_read_word(word, CUSEAM_DEFAULT_STREAM), 11);
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "", test_launch_affine(affine, word, 1, 0, 12, stream));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "", cuseam_memory_get_info(device, total, &info));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "module",
          cuseam_module_function(device, module, "test_affine", &affine));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "module", cuseam_module_destroy(device, module));
}
