#include "module/code.h"

#include "fixture.h"

TestSuite(code, .init = enter_with_compiler, .fini = leave_folder, .timeout = TEST_TIMEOUT);

static const char kernels[] = "struct forty { char bytes[40]; };\n"
                              "__device__ __noinline__ float helper(float x) { return x * x; }\n"
                              "extern \"C\" __global__ void none() {}\n"
                              "extern \"C\" __global__ void four(float *p, float f, forty b, char c) {\n"
                              "    __shared__ float room[8192];\n"
                              "    room[c] = helper(f); __syncthreads(); *p = room[b.bytes[3]];\n"
                              "}\n";

static void expect_kernels(const void *code, size_t size) {
    code_summary summary;
    OK(code_inspect(code, size, &summary));
    cr_assert(summary.kernels_known && summary.kernel_count == 2);
    cr_assert_str_eq(summary.kernels[0].name, "four");
    cr_assert_eq(summary.kernels[0].parameter_count, 4);
    cr_assert_arr_eq(summary.kernels[0].parameter_sizes, ((uint32_t[]){8, 4, 40, 1}), 4 * sizeof(uint32_t));
    cr_assert_str_eq(summary.kernels[1].name, "none");
    cr_assert_eq(summary.kernels[1].parameter_count, 0);
    code_summary_free(&summary);
}

static void expect_every_prefix_refused(const void *code, size_t size) {
    code_summary summary;
    for (size_t cut = 0; cut < size; cut++)
        cr_assert_eq(code_inspect(code, cut, &summary), CUSEAM_ERROR_INVALID_CODE, "%zu of %zu bytes", cut,
                     size);
}

static void compile_as(cuseam_code_format format, const char *text) {
    target.format = format;
    OK(compile(SOURCE(.text = text)));
}

static void add_to_fatbin(seam_text *fatbin, uint32_t kind, uint32_t packed_size) {
    const uint32_t header[4] = {0xBA55ED50, 0x00100001},
                   entry[16] = {kind, 64, (uint32_t)compiled.code_size, 0, packed_size};
    if (!fatbin->size) seam_text_append(fatbin, header, sizeof header);
    seam_text_append(fatbin, entry, sizeof entry);
    seam_text_append(fatbin, compiled.code, compiled.code_size);
    const uint64_t size = fatbin->size - sizeof header;
    memcpy(fatbin->data + 8, &size, sizeof size);
}

Test(code, of_a_cubin_lists_its_kernels_and_is_refused_when_cut) {
    static const char *const archs[] = {"sm_75", "sm_90"};
    for (size_t i = 0; i < SEAM_LENGTH(archs); i++) {
        target.arch = archs[i];
        compile_as(CUSEAM_CODE_MACHINE, kernels);
        expect_kernels(compiled.code, compiled.code_size);
    }
    expect_every_prefix_refused(compiled.code, compiled.code_size);
}

Test(code, that_is_relocatable_or_for_debugging_is_read_too) {
    target.format = CUSEAM_CODE_MACHINE;
    OK(compile(SOURCE(.text = kernels, OPTIONS("-rdc=true"))));
    expect_kernels(compiled.code, compiled.code_size);
    OK(compile(SOURCE(.text = kernels, OPTIONS("-G"))));
    expect_kernels(compiled.code, compiled.code_size);
    target.format = CUSEAM_CODE_PTX;
    OK(compile(SOURCE(.text = kernels, OPTIONS("-G"))));
    expect_kernels(compiled.code, compiled.code_size);
}

Test(code, has_the_sizes_of_parameters_above_4_kib) {
    compile_as(CUSEAM_CODE_MACHINE, SIMPLE);
    if (compiled.compiler_version < 12010) cr_skip_test("NVRTC 12.0 allows only 4 KiB of parameters");
    compile_as(CUSEAM_CODE_MACHINE,
               "struct big { int a[5000]; };\n__global__ void k(int *p, big b) { *p = b.a[*p]; }");
    code_summary summary;
    OK(code_inspect(compiled.code, compiled.code_size, &summary));
    cr_assert(summary.kernel_count == 1 && summary.kernels[0].parameter_count == 2);
    cr_assert_arr_eq(summary.kernels[0].parameter_sizes, ((uint32_t[]){8, 20000}), 2 * sizeof(uint32_t));
    code_summary_free(&summary);
}

Test(code, of_ptx_lists_its_kernels_and_is_refused_when_cut_in_one) {
    code_summary summary;
    compile_as(CUSEAM_CODE_PTX, kernels);
    expect_kernels(compiled.code, compiled.code_size);
    const char *text = compiled.code;
    PART_FAILS(CUSEAM_ERROR_INVALID_CODE, "inside a function",
               code_inspect(text, (size_t)(strrchr(text, '}') - text), &summary));
    PART_FAILS(CUSEAM_ERROR_INVALID_CODE, "inside a function",
               code_inspect(text, (size_t)(strstr(text, "four_param_1") - text), &summary));
    PART_FAILS(CUSEAM_ERROR_INVALID_CODE, "must be compiled first",
               code_inspect(kernels, sizeof kernels, &summary));
}

Test(code, of_a_fatbin_lists_each_kernel_once_unless_it_is_compressed) {
    seam_text fatbin = {0};
    compile_as(CUSEAM_CODE_MACHINE, kernels);
    add_to_fatbin(&fatbin, 2, 0);
    compile_as(CUSEAM_CODE_PTX, kernels);
    add_to_fatbin(&fatbin, 1, 0);
    expect_kernels(fatbin.data, fatbin.size);
    expect_every_prefix_refused(fatbin.data, fatbin.size);

    code_summary summary;
    add_to_fatbin(&fatbin, 1, 100);
    OK(code_inspect(fatbin.data, fatbin.size, &summary));
    cr_assert(!summary.kernels_known && summary.kernels[0].parameter_count == -1);
    code_summary_free(&summary);
    free(fatbin.data);
}

Test(code, of_another_machine_passes_the_same_bounds_checks) {
    char *library;
    size_t size;
    code_summary summary;
    OK(seam_file_read(test_build_path("lib/cuseam/cuseam-cuda.so"), UINT32_MAX, &library, &size));
    OK(code_inspect(library, size, &summary));
    cr_assert(!summary.kernels_known && summary.kernel_count == 0);
    PART_FAILS(CUSEAM_ERROR_INVALID_CODE, "truncated", code_inspect(library, size - 1, &summary));
    free(library);
}
