/* Starting this program again and getting a channel to it. */
#ifndef EXAMPLE_SECOND_PROCESS_H
#define EXAMPLE_SECOND_PROCESS_H

#include "system.h"

#include <cuseam/cuseam.h>

/* Long enough for the other process to start its driver on a busy machine. */
#define EXAMPLE_PATIENCE CUSEAM_MILLISECONDS(60000)

/* Starts `name --device SELECTOR --connect ADDRESS option value` and accepts its connection. `process` is 0
   unless it was started. */
cuseam_status example_start_second(cuseam_device *device, const char *name, const char *option,
                                   const char *value, example_process *process, cuseam_channel **channel);

/* The other side: connects and receives the first message. */
cuseam_status example_receive_first(cuseam_device *device, const char *address, cuseam_message *message);

/* Destroys the instance, which tells a second process that still waits, waits for that process if there is
   one, prints any failure and returns the exit code. */
int example_finish(const char *name, cuseam_status status, cuseam_instance *instance,
                   example_process process);

#endif
