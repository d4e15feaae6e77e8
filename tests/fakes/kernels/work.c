/* The twins of the kernels in support/work.c and conformance/launch.c. */
#include "kernel.h"

static void store(const fake_launch *launch, const void *bytes, size_t size) {
    void *out = fake_memory(launch, FAKE_ARGUMENT(uint64_t, 0), size);
    if (out) memcpy(out, bytes, size);
}

FAKE_KERNEL(test_affine, 8, 4, 4, 4) {
    const uint64_t threads = fake_threads(launch, 0), wanted = FAKE_ARGUMENT(uint32_t, 1);
    const uint64_t count = threads < wanted ? threads : wanted;
    uint32_t *values = fake_memory(launch, FAKE_ARGUMENT(uint64_t, 0), count * sizeof *values);
    for (uint64_t i = 0; values && i < count; i++)
        values[i] = values[i] * FAKE_ARGUMENT(uint32_t, 2) + FAKE_ARGUMENT(uint32_t, 3);
}

FAKE_KERNEL(test_shape, 8) {
    const uint32_t *grid = launch->grid, *block = launch->block;
    const uint32_t shape[] = {grid[0], grid[1], grid[2], block[0], block[1], block[2], launch->shared_size};
    store(launch, shape, sizeof shape);
}

FAKE_KERNEL(test_shared, 8, 4) {
    if (FAKE_ARGUMENT(uint32_t, 1) > launch->shared_size) fake_illegal_access(launch);
    store(launch, launch->arguments[1], sizeof(uint32_t));
}

FAKE_KERNEL(test_mixed, 8, 1, 2, 8, 24) {
    uint64_t values[6] = {FAKE_ARGUMENT(uint8_t, 1), FAKE_ARGUMENT(uint16_t, 2)};
    memcpy(&values[2], launch->arguments[3], sizeof(double));
    memcpy(&values[3], launch->arguments[4], 3 * sizeof(uint64_t));
    store(launch, values, sizeof values);
}

FAKE_KERNEL(test_count, 0) {
    uint32_t *total = fake_global(launch, "test_total");
    const uint32_t *step = fake_global(launch, "test_step");
    if (total && step) *total += *step * (uint32_t)fake_threads(launch, 0);
}

FAKE_KERNEL(test_cluster, 8) {
    store(launch, &launch->cluster[0], sizeof launch->cluster[0]);
}
