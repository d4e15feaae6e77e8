/* Compiles only while the headers agree with the recorded ABI. It needs no library and is never run, so
   any gcc or clang can check its target: cc -std=c11 -Iinclude-public -fsyntax-only tests/abi/frozen.c */
#include <cuseam/plugin.h>

#define SAME_TYPE(a, b) __builtin_types_compatible_p(a, b)

#define VALUE(name, value) _Static_assert((name) == (value), "ABI break: the value of " #name);
#define TYPEDEF(name, type) _Static_assert(SAME_TYPE(name, type), "ABI break: the type " #name);
#define FUNCTION(name, type)                                                                                 \
    _Static_assert(SAME_TYPE(__typeof__(name), type), "ABI break: the signature of " #name);
#define FIXED_STRUCT(name, size, alignment)                                                                  \
    _Static_assert(sizeof(name) == (size), "ABI break: the size of " #name);                                 \
    _Static_assert(_Alignof(name) == (alignment), "ABI break: the alignment of " #name);
#define GROWING_STRUCT(name, size, alignment)                                                                \
    _Static_assert(sizeof(name) >= (size), "ABI break: the size of " #name);                                 \
    _Static_assert(_Alignof(name) == (alignment), "ABI break: the alignment of " #name);
#define FIELD(name, field, offset, type)                                                                     \
    _Static_assert(offsetof(name, field) == (offset), "ABI break: the offset of " #name "." #field);         \
    _Static_assert(SAME_TYPE(__typeof__(((name *)0)->field), type),                                          \
                   "ABI break: the type of " #name "." #field);

#include "recorded/frozen.inc"
