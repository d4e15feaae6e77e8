/* Criterion's sandbox maps its shared memory at 0x2000'0000'0000 plus rand_r() times 16 MiB, nearly all of
   which is ThreadSanitizer's own memory. This rand_r leads it to 0x5500'0000'0000, where ThreadSanitizer
   has room for the program on x86-64. Every other caller gets the C library's. */
#include <dlfcn.h>
#include <string.h>

enum { FIRST_STEP = 0x350000, STEP_COUNT = 0x4000 };

__attribute__((visibility("default"))) int rand_r(unsigned *seed) {
    int (*const real)(unsigned *) = (int (*)(unsigned *))dlsym(RTLD_NEXT, "rand_r");
    Dl_info caller;
    if (dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libcriterion"))
        return FIRST_STEP + real(seed) % STEP_COUNT;
    return real(seed);
}
