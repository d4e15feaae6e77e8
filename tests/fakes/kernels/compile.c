/* Twins of maths::triple<T> in tests/conformance/compile.c. */
#include "../kernel.h"

#define TRIPLE(symbol, type)                                                                                 \
    FAKE_KERNEL(symbol, 8) {                                                                                 \
        void *value = fake_memory(launch, FAKE_ARGUMENT(uint64_t, 0), sizeof(type));                         \
        const int32_t *factor = fake_global(launch, "_ZN5maths6factorE");                                    \
        if (value && factor) *(type *)value *= (type)(*factor);                                              \
    }

TRIPLE(_ZN5maths6tripleIfEEvPT_, float)
TRIPLE(_ZN5maths6tripleIiEEvPT_, int32_t)
