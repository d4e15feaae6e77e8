/* An instance and its plugins. */
#ifndef SEAM_LOADER_INSTANCE_H
#define SEAM_LOADER_INSTANCE_H

#include "base/arguments.h"
#include "base/os/process.h"
#include "base/text.h"
#include "registry/registry.h"

#include <cuseam/plugin.h>

typedef enum seam_once { SEAM_ONCE_NOT_RUN, SEAM_ONCE_RUNNING, SEAM_ONCE_DONE } seam_once;

enum { SEAM_PLUGIN_NAME_SIZE = 32 };

/* A file that was tried. It does not change once it is found and its driver started. */
typedef struct seam_plugin {
    struct seam_plugin *next;
    char *path;
    char name[SEAM_PLUGIN_NAME_SIZE];
    bool loaded;
    cuseam_plugin_table table; /* full length; a missing slot is null */
    cuseam_backend *backend;
    const void *identity; /* the same for every instance that has loaded this library */

    seam_once started;
    uint32_t fork_count; /* when it was */
    cuseam_plugin_driver driver;
    cuseam_status status; /* of the load, and then of the start */
    char *reason;
} seam_plugin;

struct cuseam_instance {
    cuseam_instance_options options; /* as plugins get them: with defaults, own strings and our log */
    cuseam_log_function user_log;
    void *user_log_argument;
    uint32_t fork_count;
    atomic_uint users;     /* the program, and each device that is not yet fully released */
    atomic_bool destroyed; /* by the program, which hears no more of it */
    atomic_uint logging;   /* threads that are passing a message on */

    seam_mutex mutex; /* guards each seam_once and the list of devices */
    seam_condition changed;
    seam_once searched;
    seam_plugin *plugins; /* the host's is not among them */
    seam_text places;     /* where they were looked for */
    seam_plugin host;
    cuseam_device *devices; /* closed ones too, so that their use is noticed */
    seam_registry binaries;
};

/* How many of the user's callbacks this thread is inside. */
extern _Thread_local int seam_callback_depth;

/* The failure of a call that is made inside one. */
cuseam_status seam_instance_refuse(const char *call);

#define SEAM_ENTER_INSTANCE(instance)                                                                        \
    do {                                                                                                     \
        SEAM_NOT_NULL(instance);                                                                             \
        if (seam_callback_depth) return seam_instance_refuse(__func__);                                      \
    } while (0)

/* Runs `step`, with no lock held, until it has once succeeded. Other threads wait for it. */
cuseam_status seam_instance_once(cuseam_instance *instance, seam_once *once,
                                 cuseam_status (*step)(cuseam_instance *, seam_plugin *),
                                 seam_plugin *plugin);

/* Finds and loads the plugins, once. It fails only for want of memory or descriptors. */
cuseam_status seam_plugins_find(cuseam_instance *instance);
void seam_plugins_free(cuseam_instance *instance);
/* Fails with CUSEAM_ERROR_NO_PLUGIN, saying where the search went. `wanted` is "\"cuda\"" or the like. */
cuseam_status seam_plugins_missing(const cuseam_instance *instance, const char *wanted);

/* Tries `plugin->path`. A file that is no usable plugin is no failure: it gets a status and a reason. */
cuseam_status seam_plugin_load(cuseam_instance *instance, seam_plugin *plugin);
cuseam_status seam_plugin_reject(cuseam_instance *instance, seam_plugin *plugin, cuseam_status status);
/* Starts the driver, once. `plugin->status` then says whether it works. */
cuseam_status seam_plugin_start(cuseam_instance *instance, seam_plugin *plugin);
/* The same for the builds that share the name of `*plugin`, which becomes the one that suits the machine. */
cuseam_status seam_plugin_choose_build(cuseam_instance *instance, seam_plugin **plugin);
/* Starts the driver, and fails unless it works. */
cuseam_status seam_plugin_ready(cuseam_instance *instance, seam_plugin *plugin);
/* Takes over the message of a slot that failed, and returns `status`. */
cuseam_status seam_plugin_result(const seam_plugin *plugin, cuseam_status status);
cuseam_status seam_plugin_describe(const seam_plugin *plugin, uint32_t index, cuseam_device_info *info);

#endif
