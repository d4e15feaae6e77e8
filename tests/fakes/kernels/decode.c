/* The kernels of the example decode. */
#include "../../../examples/decode/reference.h"
#include "../kernel.h"

static float *floats(const fake_launch *launch, const float *address, int count) {
    return fake_memory(launch, (uintptr_t)address, sizeof(float) * (size_t)count);
}

/* The cache lies in several mappings, so one layer's keys or values are gathered, at the same pitch. */
static const float *cached(const fake_launch *launch) {
    static float rows[TOKENS][CACHE_ROW];
    const operation op = FAKE_ARGUMENT(operation, 0);
    if (op.length > TOKENS) {
        fake_illegal_access(launch);
        return NULL;
    }
    for (ptrdiff_t token = 0; token < op.length; token++) {
        const float *row = floats(launch, op.with + token * CACHE_ROW, WIDTH);
        if (!row) return NULL;
        memcpy(rows[token], row, WIDTH * sizeof *row);
    }
    return rows[0];
}

static void run_threads(const fake_launch *launch, void (*thread)(operation, int), int inputs,
                        const float *with) {
    operation op = FAKE_ARGUMENT(operation, 0);
    op.out = floats(launch, op.out, op.outputs);
    op.in = floats(launch, op.in, inputs);
    op.with = with;
    if (!op.out || !op.in || !op.with) return;
    for (int i = 0; i < op.outputs && (uint64_t)i < fake_threads(launch, 0); i++) thread(op, i);
}

FAKE_KERNEL(decode_embed, sizeof(operation)) {
    const operation op = FAKE_ARGUMENT(operation, 0);
    run_threads(launch, embed, op.outputs, floats(launch, op.with, op.outputs));
}

FAKE_KERNEL(decode_project, sizeof(operation)) {
    const operation op = FAKE_ARGUMENT(operation, 0);
    run_threads(launch, project, op.length, floats(launch, op.with, op.length * op.outputs));
}

FAKE_KERNEL(decode_score, sizeof(operation)) {
    run_threads(launch, score, WIDTH, cached(launch));
}

FAKE_KERNEL(decode_mix, sizeof(operation)) {
    run_threads(launch, mix, FAKE_ARGUMENT(operation, 0).length * HEADS, cached(launch));
}
