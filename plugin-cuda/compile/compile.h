/* The slots that compile, link and cache. Only a link may touch the driver. */
#ifndef COMPILE_H
#define COMPILE_H

#include "device/backend.h"

/* Sets up cuseam_backend::compilers. It searches and loads nothing. */
cuseam_status compilers_create(cuseam_backend *backend);
void compilers_destroy(cuseam_backend *backend);

/* Fills in the table's slots from `compiles_for` to `cache_clear`, and `link`. */
void compile_slots(cuseam_plugin_table *table);

#endif
