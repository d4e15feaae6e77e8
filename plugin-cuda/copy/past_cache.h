/* A copy whose stores go straight to memory. They need not fetch the lines that they overwrite, and the
   device reads memory sooner than it reads a line that a core has changed in its cache. */
#ifndef PLUGIN_COPY_PAST_CACHE_H
#define PLUGIN_COPY_PAST_CACHE_H

#include <stdint.h>
#include <string.h>

#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>

static inline void copy_past_cache(char *to, const char *from, size_t size) {
    enum { LINE = 64, READ_AHEAD = 2048 };
    size_t at = (LINE - (uintptr_t)to % LINE) % LINE;
    if (at > size) at = size;
    memcpy(to, from, at);
    for (; size - at >= LINE; at += LINE) {
        /* The processor's own prefetch stops at each page's end. */
        if (size - at > READ_AHEAD) _mm_prefetch(from + at + READ_AHEAD, _MM_HINT_T1);
        const __m128i *source = (const void *)(from + at);
        __m128i *line = (void *)(to + at);
        const __m128i a = _mm_loadu_si128(source), b = _mm_loadu_si128(source + 1);
        const __m128i c = _mm_loadu_si128(source + 2), d = _mm_loadu_si128(source + 3);
        _mm_stream_si128(line, a);
        _mm_stream_si128(line + 1, b);
        _mm_stream_si128(line + 2, c);
        _mm_stream_si128(line + 3, d);
    }
    memcpy(to + at, from + at, size - at);
}

/* Orders those stores before whatever tells another thread or the device of them. */
static inline void past_cache_fence(void) {
    _mm_sfence();
}
#else
static inline void copy_past_cache(char *to, const char *from, size_t size) {
    memcpy(to, from, size);
}

static inline void past_cache_fence(void) {}
#endif

#endif
