/* Kernels on the fake driver. It runs no GPU code: a launch calls the C twin that has the kernel's symbol
   name, once for the whole grid. A kernel with no twin launches and does nothing. Twins live in kernels/.

       FAKE_KERNEL(scale, 8, 4, 4) {
           const uint32_t count = FAKE_ARGUMENT(uint32_t, 2);
           float *values = fake_memory(launch, FAKE_ARGUMENT(uint64_t, 0), count * sizeof(float));
           for (uint32_t i = 0; values && i < count; i++) values[i] *= FAKE_ARGUMENT(float, 1);
       }

   As on a GPU, the host cannot follow a device pointer. Go through the functions below. */
#ifndef FAKE_KERNEL_H
#define FAKE_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct fake_launch {
    uint32_t grid[3], block[3], cluster[3]; /* the cluster is 1 x 1 x 1 unless one was asked for */
    uint32_t shared_size;
    bool cooperative, programmatic; /* the second: it allows programmatic stream serialization */
    void *const *arguments;         /* copies, each aligned for any type */
    struct fake_function *function;
} fake_launch;

enum { FAKE_MAX_PARAMETERS = 64 };

typedef struct fake_twin {
    const char *symbol;
    void (*run)(const fake_launch *launch);
    uint32_t sizes[FAKE_MAX_PARAMETERS + 1]; /* up to the first 0 */
    struct fake_twin *next;
} fake_twin;

void fake_twin_add(fake_twin *twin);

/* `symbol` may be a mangled name. The sizes of the parameters follow it; write 0 for none. A twin serves
   only a kernel whose image has these same sizes, so tests may reuse a name for another kernel. */
#define FAKE_KERNEL(symbol, ...)                                                                             \
    static void run_##symbol(const fake_launch *launch);                                                     \
    __attribute__((constructor)) static void add_##symbol(void) {                                            \
        static fake_twin twin = {#symbol, run_##symbol, {__VA_ARGS__}, NULL};                                \
        fake_twin_add(&twin);                                                                                \
    }                                                                                                        \
    static void run_##symbol(const fake_launch *launch)

#define FAKE_ARGUMENT(type, index) (*(const type *)launch->arguments[index])

/* The number of threads along an axis: 0, 1 or 2. */
static inline uint64_t fake_threads(const fake_launch *launch, int axis) {
    return (uint64_t)launch->grid[axis] * launch->block[axis];
}

/* Ruins the context, as a kernel's illegal access does. The functions below do so when they give null or
   false. */
void fake_illegal_access(const fake_launch *launch);

/* The kernel ends only this long after its twin has run. Other streams go on meanwhile. */
void fake_take_time(uint64_t nanoseconds);

/* The bytes of a range that lies in one allocation or mapping which this GPU can reach. */
void *fake_memory(const fake_launch *launch, uint64_t address, uint64_t size);

/* Copies between device addresses. Either range may span mappings that lie side by side. */
bool fake_copy(const fake_launch *launch, uint64_t to, uint64_t from, uint64_t size);

/* The bytes of a __device__ or __constant__ variable of the kernel's module. */
void *fake_global(const fake_launch *launch, const char *symbol);

/* As surf2Dread and surf2Dwrite: `x` is in bytes. */
bool fake_surface_read(const fake_launch *launch, uint64_t surface, uint32_t x, uint32_t y, void *value,
                       size_t size);
bool fake_surface_write(const fake_launch *launch, uint64_t surface, uint32_t x, uint32_t y,
                        const void *value, size_t size);

/* Reads the stored bytes of a texel, with no filter or conversion: `x` is in texels. */
bool fake_texture_read(const fake_launch *launch, uint64_t texture, uint32_t x, uint32_t y, void *value,
                       size_t size);

#endif
