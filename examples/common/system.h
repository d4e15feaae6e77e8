/* What the examples need of the OS, on Linux and Windows. */
#ifndef EXAMPLE_SYSTEM_H
#define EXAMPLE_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>

enum { EXAMPLE_PATH_SIZE = 4096 };

typedef intptr_t example_process;

/* Starts this program again. `arguments` begins with the program's name and ends with null. Returns false,
   after printing why, if that failed. */
bool example_start_self(const char *const *arguments, example_process *process);
/* Waits for it to end, and says whether it exited with 0. */
bool example_wait(example_process process);

/* Gives the path of a file relative to this program's folder. */
bool example_path_beside_program(const char *relative, char path[EXAMPLE_PATH_SIZE]);
/* Gives an address for a listener that no other running process has. */
void example_address(char address[EXAMPLE_PATH_SIZE]);

/* A monotonic clock. */
double example_milliseconds(void);

#endif
