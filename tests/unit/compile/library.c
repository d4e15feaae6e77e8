/* Sources as people write them for nvcc: what compiles, and what the rest are told. */
#include "fixture.h"

TestSuite(library, .init = enter_with_compiler, .fini = leave_folder, .timeout = 3 * TEST_TIMEOUT);

Test(library, lets_host_headers_and_functions_pass_if_no_kernel_uses_them) {
    GIVES(70001, MISS, SOURCE(.text = "#include <map>\n#include <sstream>\n#include <sys/time.h>\n" SIMPLE));
    GIVES(70001, MISS, SOURCE(.text = "__host__ int twice(int x) { return 2 * x; }\n" SIMPLE));
    GIVES(70003, MISS,
          SOURCE(.text = "#include <iostream>\n#include <string>\n#include <vector>\n"
                         "struct point { __host__ void load(const std::vector<std::string> &); };\n"
                         "std::ostream &operator<<(std::ostream &, const point &);\n"
                         "__host__ __device__ int both() { return 70003; }\n#define VALUE both()\n" KERNEL));
}

Test(library, lets_a_source_specialise_numeric_limits_for_a_template) {
    GIVES(70003, MISS,
          SOURCE(.text =
                     "#include <limits>\ntemplate <int n> struct bits;\nnamespace std {\n"
                     "template <int n> struct numeric_limits<bits<n>> { static const int digits = n; };\n}\n"
                     "#define VALUE std::numeric_limits<bits<70003>>::digits\n" KERNEL));
}

Test(library, promises_no_header_that_is_empty) {
    GIVES(70001, MISS,
          SOURCE(.text = "#define HAS(x) __has_include(x)\n#include <vector>\n"
                         "#if __has_include(<iostream>) || HAS(<vector>) || HAS(\"new\") || !HAS(<cstdint>)\n"
                         "#error promised\n#endif\n" SIMPLE));
}

/* The advice must be the line after the message's heading, and the first that the callback gets. */
static void expect_advice(const char *advice, const char *text) {
    logged.size = 0;
    FAILS(CUSEAM_ERROR_COMPILE, advice, compile(SOURCE(.text = text)));
    const char *line = strchr(cuseam_last_error(), '\n') + 1;
    cr_assert(strstr(line, advice) < strchr(line, '\n'), "%s", cuseam_last_error());
    cr_assert(strstr(logged.data, advice) < strchr(logged.data, '\n'), "%s", logged.data);
}

Test(library, tells_how_to_get_host_code_out_of_the_way) {
    expect_advice("__CUDACC_RTC__", SIMPLE "int main() { store<<<1, 1>>>(0); return cudaDeviceReset(); }");
    expect_advice("ahead of time",
                  "#include <vector>\n__host__ void f() { std::vector<int> v(3); }\n" SIMPLE);
    FAILS(CUSEAM_ERROR_COMPILE, "typo", compile(SOURCE(.text = "#define VALUE typo\n" KERNEL)));
    cr_assert(!strstr(cuseam_last_error(), "host code"));
}

Test(library, names_the_architecture_that_an_instruction_needs) {
    const char *text = "__global__ void k() { asm volatile(\"wgmma.commit_group.sync.aligned;\"); }";
    target.format = CUSEAM_CODE_MACHINE;
    expect_advice("sm_90a", text);
    target.arch = "sm_90";
    expect_advice("sm_90a", text);
    target.arch = "sm_90a";
    OK(compile(SOURCE(.text = text)));
}

Test(library, says_which_parts_of_cub_to_include) {
    write_text("sdk/cub/cub.cuh", "#error not with NVRTC\n");
    FAILS(CUSEAM_ERROR_COMPILE, "cub/block/",
          compile(SOURCE(.text = "#include <cub/cub.cuh>\n", FOLDERS("sdk"))));
}
