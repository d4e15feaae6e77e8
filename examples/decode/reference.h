/* The model: a transformer with seeded weights, and its step on the CPU, which shares no code with the
 * kernels. */
#ifndef DECODE_REFERENCE_H
#define DECODE_REFERENCE_H

#include "kernels.h"

/* So many tokens take the cache past 2 MiB, where a GPU must map more memory. */
enum { TOKENS = 544, VOCABULARY = 96, HIDDEN = 2 * WIDTH };

typedef struct layer {
    float query[WIDTH * WIDTH], key_and_value[WIDTH * 2 * WIDTH], output[WIDTH * WIDTH];
    float up[WIDTH * HIDDEN], down[HIDDEN * WIDTH];
} layer;

typedef struct model {
    float tokens[VOCABULARY][WIDTH], positions[TOKENS][WIDTH];
    layer layers[LAYERS];
    float logits[WIDTH * VOCABULARY];
} model;

void model_seed(model *weights, unsigned seed);
/* Call it for each position in turn, from 0. */
void reference_step(const model *weights, int token, int position, float logits[VOCABULARY]);

#endif
