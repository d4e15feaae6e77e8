#include "reference.h"

#include <string.h>

void model_seed(model *weights, unsigned seed) {
    for (size_t at = 0; at < sizeof *weights; at += sizeof(float)) {
        seed = seed * 1664525U + 1013904223U;
        const float weight = ((float)(seed >> 8) / (1 << 24) - 0.5F) * 0.4F;
        memcpy((char *)weights + at, &weight, sizeof weight);
    }
}

static void normalise(float *out, const float *in) {
    float squares = 0;
    for (int i = 0; i < WIDTH; i++) squares += in[i] * in[i];
    for (int i = 0; i < WIDTH; i++) out[i] = in[i] / sqrtf(squares / WIDTH);
}

static void add_product(float *out, int outputs, const float *in, int inputs, const float *matrix) {
    for (int k = 0; k < inputs; k++)
        for (int i = 0; i < outputs; i++) out[i] += in[k] * matrix[k * outputs + i];
}

static void attend(float *out, const float *query, float (*cache)[2 * WIDTH], int length) {
    for (int first = 0; first < WIDTH; first += HEAD_WIDTH) {
        float scores[TOKENS] = {0}, total = 0;
        for (int t = 0; t < length; t++) {
            for (int i = first; i < first + HEAD_WIDTH; i++) scores[t] += query[i] * cache[t][i];
            scores[t] = expf(scores[t] / sqrtf(HEAD_WIDTH));
            total += scores[t];
        }
        for (int t = 0; t < length; t++)
            for (int i = first; i < first + HEAD_WIDTH; i++)
                out[i] += scores[t] / total * cache[t][WIDTH + i];
    }
}

void reference_step(const model *weights, int token, int position, float logits[VOCABULARY]) {
    static float cache[LAYERS][TOKENS][2 * WIDTH];
    float state[WIDTH], normal[WIDTH];
    for (int i = 0; i < WIDTH; i++) state[i] = weights->tokens[token][i] + weights->positions[position][i];
    for (int l = 0; l < LAYERS; l++) {
        const layer *own = &weights->layers[l];
        float query[WIDTH] = {0}, mixed[WIDTH] = {0}, hidden[HIDDEN] = {0};
        normalise(normal, state);
        add_product(query, WIDTH, normal, WIDTH, own->query);
        add_product(cache[l][position], 2 * WIDTH, normal, WIDTH, own->key_and_value);
        attend(mixed, query, cache[l], position + 1);
        add_product(state, WIDTH, mixed, WIDTH, own->output);
        normalise(normal, state);
        add_product(hidden, HIDDEN, normal, WIDTH, own->up);
        for (int i = 0; i < HIDDEN; i++) hidden[i] = fmaxf(hidden[i], 0);
        add_product(state, WIDTH, hidden, HIDDEN, own->down);
    }
    normalise(normal, state);
    memset(logits, 0, VOCABULARY * sizeof *logits);
    add_product(logits, VOCABULARY, normal, WIDTH, weights->logits);
}
