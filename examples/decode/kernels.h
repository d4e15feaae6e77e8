/* What one thread of each kernel does. It is C as well as CUDA, and no thread needs another's result. A real
   server would spread each sum over a warp, or call cuBLAS. */
#ifndef DECODE_KERNELS_H
#define DECODE_KERNELS_H

#include <math.h>

#ifndef DECODE_FUNCTION
#define DECODE_FUNCTION static inline
#endif

enum { WIDTH = 128, HEADS = 4, HEAD_WIDTH = WIDTH / HEADS, LAYERS = 4 };
/* The cache has a row for each token, with the key and the value of each layer. */
enum { CACHE_ROW = LAYERS * 2 * WIDTH };
enum { NORMALISE_INPUT = 1, RECTIFY = 2, ADD_TO_OUTPUT = 4 };

/* Every kernel's one argument. Thread i writes out[i]. */
typedef struct operation {
    float *out;
    const float *in, *with;
    int outputs, length, flags;
    int kernel; /* for the host */
} operation;

/* Adds a token's vector and its position's. */
DECODE_FUNCTION void embed(operation op, int i) {
    op.out[i] = op.in[i] + op.with[i];
}

/* Multiplies `length` inputs with a matrix that has a row for each of them. */
DECODE_FUNCTION void project(operation op, int i) {
    float sum = 0, squares = 0;
    for (int k = 0; k < op.length; k++) {
        sum += op.in[k] * op.with[k * op.outputs + i];
        squares += op.in[k] * op.in[k];
    }
    if (op.flags & NORMALISE_INPUT) sum /= sqrtf(squares / (float)op.length);
    if (op.flags & RECTIFY) sum = fmaxf(sum, 0);
    op.out[i] = op.flags & ADD_TO_OUTPUT ? op.out[i] + sum : sum;
}

/* How much each head's query attends to each of `length` cached keys. These scores are too small to overflow.
 */
DECODE_FUNCTION void score(operation op, int i) {
    const int token = i / HEADS, first = i % HEADS * HEAD_WIDTH;
    float sum = 0;
    for (int k = first; k < first + HEAD_WIDTH; k++) sum += op.in[k] * op.with[token * CACHE_ROW + k];
    op.out[i] = expf(sum / sqrtf((float)HEAD_WIDTH));
}

/* The mean of `length` cached values, weighted by those scores. */
DECODE_FUNCTION void mix(operation op, int i) {
    float sum = 0, total = 0;
    for (int token = 0; token < op.length; token++) {
        const float weight = op.in[token * HEADS + i / HEAD_WIDTH];
        sum += weight * op.with[token * CACHE_ROW + i];
        total += weight;
    }
    op.out[i] = sum / total;
}

#endif
