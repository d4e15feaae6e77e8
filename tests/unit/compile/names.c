/* C++ kernels' symbols as declarations. */
#include "fixture.h"
#include "module/demangle.h"

Test(names, read_as_they_were_declared) {
    static const char *const cases[][2] = {
        {"_Z4idlev", "idle()"},
        {"_ZN5maths3sumEPKfPfi", "maths::sum(float const*, float*, int)"},
        {"_Z3addPKfS0_Pf", "add(float const*, float const*, float*)"},
        {"_ZN1a1b1kENS0_4pairEPS1_NS_3boxIS1_Lj4EEE",
         "a::b::k(a::b::pair, a::b::pair*, a::box<a::b::pair, 4>)"},
        {"_ZN5maths3sumIfLi256ELb1EEEvPT_S2_", "maths::sum<float, 256, true>(float*, float*)"},
        {"_Z4fillI6__halfLin1EEvPT_S0_", "fill<__half, -1>(__half*, __half)"},
        {"_Z3runIL4mode2EEvv", "run<(mode)2>()"},
        {"_Z3allIJifEEvDpT_", "all<int, float>(int, float)"},
        {"_ZL5localPi", "local(int*)"},
        {"_ZN34_GLOBAL__N__a1b2c3d4_4_k_cu_e5f6076hiddenEv", "hidden()"},
        {"__nv_static_25__4fd53d7e_4_k_cu_d41d8cd9__Z5localPi", "local(int*)"},
        {"_Z5applyPFvfEi", "apply(..."},
    };
    for (size_t i = 0; i < SEAM_LENGTH(cases); i++) {
        declaration declared;
        cr_assert(demangle(cases[i][0], &declared), "%s", cases[i][0]);
        cr_assert_str_eq(declared.text, cases[i][1]);
    }
}

Test(names, match_plain_with_template_arguments_or_whole) {
    declaration declared;
    cr_assert(demangle("_ZN5maths3sumIfLi4EEEvPT_", &declared));
    static const char *const right[] = {"maths::sum", "::maths::sum", "maths::sum<float,4>",
                                        "maths::sum<float, 4>(float *)"};
    static const char *const wrong[] = {"", "sum", "maths", "maths::su", "maths::sums", "maths::sum<float>"};
    for (size_t i = 0; i < SEAM_LENGTH(right); i++) cr_assert(declaration_has_name(&declared, right[i]));
    for (size_t i = 0; i < SEAM_LENGTH(wrong); i++) cr_assert_not(declaration_has_name(&declared, wrong[i]));
}

Test(names, that_are_cut_or_endless_stay_within_their_buffer) {
    static const char whole[] = "_ZN1a1kINS_3boxIiLj4EEEJLb0EfEEEvPKT_RS3_DpT0_";
    declaration declared;
    for (int length = 0; length < (int)sizeof whole; length++)
        cr_assert(demangle(text_of("%.*s", length, whole), &declared) || length < 9);
    cr_assert_not(demangle("plain", &declared) || demangle("_Z99short", &declared));
    for (const char *letter = "PiJ"; *letter; letter++) {
        char endless[8192] = "_Z1kI";
        memset(endless + strlen(endless), *letter, sizeof endless - strlen(endless) - 1);
        cr_assert(demangle(endless, &declared) && seam_ends_with(declared.text, "..."));
    }
}
