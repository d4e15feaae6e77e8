/* Turns a C++ kernel's symbol back into its declaration. The demanglers that exist come with a C++ run time,
   which the plugin must not need. */
#ifndef PLUGIN_MODULE_DEMANGLE_H
#define PLUGIN_MODULE_DEMANGLE_H

#include <stdbool.h>
#include <stddef.h>

/* Such as "maths::sum<float>(float const*, int)". Anonymous namespaces are left out. Where a type is of a
   rare kind, such as a function pointer or a lambda, "..." stands for the rest. */
typedef struct declaration {
    char text[1024];
    size_t name_length;     /* of "maths::sum" */
    size_t instance_length; /* of "maths::sum<float>" */
} declaration;

/* False if the symbol is not a C++ function's. */
bool demangle(const char *symbol, declaration *result);

/* Whether `name` is the plain name, that with the template's arguments, or the whole. Spaces do not count. */
bool declaration_has_name(const declaration *declared, const char *name);

#endif
