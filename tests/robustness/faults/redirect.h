/* Sends the calls that one loaded library makes to the C library elsewhere. Other libraries, a sanitizer's
   among them, do not notice, so the product is tested as it was built. */
#ifndef TEST_REDIRECT_H
#define TEST_REDIRECT_H

#include <stddef.h>

typedef struct redirection {
    const char *name;
    void (*replacement)(void);
} redirection;

/* Loads the library for good and rewrites its table of imports. Returns how many entries it changed. */
size_t redirect_imports(const char *path, const redirection *list, size_t count);

#endif
