/* Guesses what `#include MACRO` may name, from every definition in sight, whatever condition it is under.
   A guess only saves a run of the compiler: a wrong one is never used, and a missed one is learned. */
#ifndef COMPILE_MACROS_H
#define COMPILE_MACROS_H

#include "base/list.h"

/* Start it as {0}, and free(table.items) at the end. */
typedef struct macro_table {
    struct macro *items;
    size_t count;
} macro_table;

/* Takes "NAME BODY" or "NAME(PARAMETERS) BODY", which must outlive the table. */
cuseam_status macros_add(macro_table *table, const char *definition, size_t length);

/* Adds to `names` each "name" and <name> that `call` may expand to. */
cuseam_status macros_guess(const macro_table *table, const char *call, size_t length, seam_names *names);

#endif
