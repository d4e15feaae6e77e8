/* What all layers need of an instance: the rule for callbacks, and steps that run once. */
#include "loader/instance.h"

_Thread_local int seam_callback_depth;

cuseam_status seam_instance_refuse(const char *call) {
    return SEAM_FAIL(
        CUSEAM_ERROR_INVALID_STATE,
        "%s cannot be called from a log callback or a host function; pass the work to another thread", call);
}

cuseam_status seam_instance_once(cuseam_instance *instance, seam_once *once,
                                 cuseam_status (*step)(cuseam_instance *, seam_plugin *),
                                 seam_plugin *plugin) {
    seam_mutex_lock(&instance->mutex);
    const bool inherited = instance->fork_count != seam_fork_count;
    while (*once == SEAM_ONCE_RUNNING && !inherited)
        seam_condition_wait(&instance->changed, &instance->mutex);
    const seam_once state = *once;
    if (state == SEAM_ONCE_NOT_RUN) *once = SEAM_ONCE_RUNNING;
    seam_mutex_unlock(&instance->mutex);
    if (state == SEAM_ONCE_DONE) return CUSEAM_OK;
    if (state == SEAM_ONCE_RUNNING)
        return SEAM_FAIL(CUSEAM_ERROR_FORKED,
                         "the process forked while another thread was loading a plugin or "
                         "a driver; create a new instance in the child");

    const cuseam_status status = step(instance, plugin);
    seam_mutex_lock(&instance->mutex);
    *once = status == CUSEAM_OK ? SEAM_ONCE_DONE : SEAM_ONCE_NOT_RUN;
    seam_condition_broadcast(&instance->changed);
    seam_mutex_unlock(&instance->mutex);
    return status;
}
