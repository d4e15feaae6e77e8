/* Decodes with a small transformer as an inference server does, with no native header. One graph is captured
   for the first token. For each later one the cache grows in place, the launches that differ are changed, and
   the graph is replayed. Every token's logits are checked against the CPU. */
#include "example.h"
#include "reference.h"
#include "system.h"

enum { EMBED, PROJECT, SCORE, MIX, KERNELS, LAUNCHES = 7 * LAYERS + 2, BLOCK = 64 };

typedef struct scratch {
    float state[WIDTH], query[WIDTH], scores[TOKENS * HEADS], mixed[WIDTH], hidden[HIDDEN],
        logits[VOCABULARY];
} scratch;

static OpaqueCUfunction kernels[KERNELS];
static OpaqueCUdeviceptr weight_memory, scratch_memory, cache_memory;
static OpaqueCUstream stream;
static OpaqueCUgraphExec graph;

/* For working out addresses. The host must not follow it. */
static void *on_gpu(OpaqueCUdeviceptr memory) {
    return (void *)(uintptr_t)cuseam_ptr_address(memory); /* NOLINT(performance-no-int-to-ptr) */
}

static void plan_step(operation *op, int token, int position) {
    const model *weights = on_gpu(weight_memory);
    scratch *s = on_gpu(scratch_memory);
    float(*cache)[LAYERS][2 * WIDTH] = on_gpu(cache_memory);
    const int length = position + 1;
    *op++ = (operation){s->state, weights->tokens[token], weights->positions[position], WIDTH, 0, 0, EMBED};
    for (int l = 0; l < LAYERS; l++) {
        const layer *w = &weights->layers[l];
        *op++ = (operation){s->query, s->state, w->query, WIDTH, WIDTH, NORMALISE_INPUT, PROJECT};
        *op++ = (operation){cache[position][l], s->state, w->key_and_value, 2 * WIDTH, WIDTH,
                            NORMALISE_INPUT,    PROJECT};
        *op++ = (operation){s->scores, s->query, cache[0][l], length * HEADS, length, 0, SCORE};
        *op++ = (operation){s->mixed, s->scores, &cache[0][l][WIDTH], WIDTH, length, 0, MIX};
        *op++ = (operation){s->state, s->mixed, w->output, WIDTH, WIDTH, ADD_TO_OUTPUT, PROJECT};
        *op++ = (operation){s->hidden, s->state, w->up, HIDDEN, WIDTH, NORMALISE_INPUT | RECTIFY, PROJECT};
        *op++ = (operation){s->state, s->hidden, w->down, WIDTH, HIDDEN, ADD_TO_OUTPUT, PROJECT};
    }
    *op = (operation){s->logits, s->state, weights->logits, VOCABULARY, WIDTH, NORMALISE_INPUT, PROJECT};
}

static cuseam_launch_config shape_of(const operation *op) {
    return cuseam_grid_1d((uint64_t)op->outputs, BLOCK);
}

static cuseam_status capture(cuseam_device *gpu, const operation *ops) {
    CUSEAM_TRY(cuseam_capture_begin(gpu, stream));
    for (size_t i = 0; i < LAUNCHES; i++)
        CUSEAM_TRY(CUSEAM_LAUNCH(gpu, kernels[ops[i].kernel], shape_of(&ops[i]), stream, ops[i]));
    return cuseam_capture_end(gpu, stream, &graph);
}

static cuseam_status change(cuseam_device *gpu, const operation *before, const operation *ops) {
    for (size_t i = 0; i < LAUNCHES; i++) {
        if (memcmp(&before[i], &ops[i], sizeof *ops) == 0) continue;
        const cuseam_launch_config shape = shape_of(&ops[i]);
        CUSEAM_TRY(cuseam_graph_set_launch(gpu, graph, i, &shape, (const void *[]){&ops[i]},
                                           (size_t[]){sizeof *ops}, 1));
    }
    return CUSEAM_OK;
}

static cuseam_status step(cuseam_device *gpu, int token, int position, float logits[VOCABULARY]) {
    static operation plans[2][LAUNCHES];
    operation *ops = plans[position % 2];
    plan_step(ops, token, position);
    CUSEAM_TRY(
        cuseam_memory_resize(gpu, cache_memory, sizeof(float) * CACHE_ROW * (size_t)(position + 1), stream));
    CUSEAM_TRY(position == 0 ? capture(gpu, ops) : change(gpu, plans[(position - 1) % 2], ops));
    CUSEAM_TRY(cuseam_graph_launch(gpu, graph, stream));
    CUSEAM_TRY(cuseam_download(gpu, logits, cuseam_ptr_add(scratch_memory, offsetof(scratch, logits)),
                               VOCABULARY * sizeof *logits, stream));
    return cuseam_stream_sync(gpu, stream);
}

static cuseam_status load(cuseam_device *gpu, const model *weights) {
    static const char *const names[] = {"decode_embed", "decode_project", "decode_score", "decode_mix"};
    char path[EXAMPLE_PATH_SIZE];
    if (!example_path_beside_program("../share/cuseam/decode/kernels.cu", path))
        return cuseam_set_last_error(CUSEAM_ERROR_NOT_FOUND, "cannot tell where kernels.cu is");
    const cuseam_source source = {.struct_size = sizeof source, .path = path};
    OpaqueCUmodule module;
    CUSEAM_TRY(cuseam_module_compile(gpu, &source, &module));
    for (int i = 0; i < KERNELS; i++) CUSEAM_TRY(cuseam_module_function(gpu, module, names[i], &kernels[i]));
    CUSEAM_TRY(cuseam_stream_create(gpu, NULL, &stream));
    CUSEAM_TRY(cuseam_alloc_growable(gpu, UINT64_C(1) << 30, &cache_memory));
    CUSEAM_TRY(cuseam_alloc(gpu, sizeof(scratch), &scratch_memory));
    CUSEAM_TRY(cuseam_alloc(gpu, sizeof *weights, &weight_memory));
    return cuseam_upload(gpu, weight_memory, weights, sizeof *weights, stream);
}

static cuseam_status run(cuseam_instance *instance, cuseam_device *gpu, int *wrong) {
    static model weights;
    (void)instance;
    model_seed(&weights, 1);
    CUSEAM_TRY(load(gpu, &weights));
    double milliseconds = 0;
    float largest_error = 0;
    printf("tokens:");
    for (int position = 0, token = 0; position < TOKENS; position++) {
        float logits[VOCABULARY], expected[VOCABULARY];
        const double began = example_milliseconds();
        CUSEAM_TRY(step(gpu, token, position, logits));
        milliseconds += example_milliseconds() - began;
        reference_step(&weights, token, position, expected);
        for (int i = 0; i < VOCABULARY; i++) {
            const float error = fabsf(logits[i] - expected[i]);
            *wrong += !(error < 1e-3F); /* the two round differently; a NaN counts */
            largest_error = fmaxf(largest_error, error);
            if (i == 0 || logits[i] > logits[token]) token = i;
        }
        if (position < 16) printf(" %d", token);
    }
    printf(" ...\n%d tokens from one graph, %.0f us each: %d wrong of %d logits, off by at most %.1e\n",
           TOKENS, 1000 * milliseconds / TOKENS, *wrong, TOKENS * VOCABULARY, (double)largest_error);
    return CUSEAM_OK;
}

int main(void) {
    return example_run(run);
}
