/* The kernel of tests/integration/native. */
#include "../kernel.h"

FAKE_KERNEL(native_store, 8, 4) {
    uint32_t *where = fake_memory(launch, FAKE_ARGUMENT(uint64_t, 0), sizeof *where);
    if (where) *where = FAKE_ARGUMENT(uint32_t, 1);
}
