/* The slot that finds functions of the vendor's other libraries, such as cuBLAS. */
#ifndef COMPILE_LIBRARY_H
#define COMPILE_LIBRARY_H

#include "device/backend.h"

void library_slots(cuseam_plugin_table *table);

#endif
