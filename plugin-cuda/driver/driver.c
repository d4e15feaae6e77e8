/* Finds, loads and initialises the driver. */
#include "driver/driver.h"

#include "base/os/file.h"
#include "base/os/process.h"
#include "base/text.h"

enum { OPTIONAL_FUNCTION, REQUIRED_FUNCTION };

static const struct {
    const char *name;
    uint32_t version;
    uint16_t offset, need;
} functions[] = {
#define X(member, name, version, need, parameters)                                                           \
    {driver_name_##member, version, offsetof(driver, member), need##_FUNCTION},
    DRIVER_FUNCTIONS(X)
#undef X
};

/* Returns the name of a required function that is missing, or null. */
static const char *resolve(driver *cu) {
    const char *missing = NULL;
    for (size_t i = 0; i < SEAM_LENGTH(functions); i++) {
        const cuseam_native_function function =
            vendor_resolve(&cu->library, functions[i].name, functions[i].version);
        memcpy((char *)cu + functions[i].offset, &function, sizeof function);
        if (!function && functions[i].need == REQUIRED_FUNCTION) missing = functions[i].name;
    }
    return missing;
}

static cuseam_status not_a_driver(const driver *cu, const char *function) {
    return SEAM_FAIL(CUSEAM_ERROR_NO_DRIVER, "%s is no usable " VENDOR_DRIVER_TITLE ": it lacks %s", cu->path,
                     function);
}

static cuseam_status check_major(const driver *cu) {
#ifdef VENDOR_ONLY_MAJOR
    const unsigned major = cu->library.version / 1000;
    if (major != VENDOR_ONLY_MAJOR)
        return SEAM_FAIL(CUSEAM_ERROR_DRIVER_MISMATCH,
                         "%s is the " VENDOR_DRIVER_TITLE
                         " %u.%u, but this plugin serves only major version %d; "
                         "add a cuseam-" VENDOR_PLUGIN_NAME " that was built with the headers of version %u",
                         cu->path, VERSION_PARTS(cu->library.version), VENDOR_ONLY_MAJOR, major);
#endif
    (void)cu;
    return CUSEAM_OK;
}

/* Takes the library if it answers as a driver, and else unloads it. */
static cuseam_status examine(driver *cu, seam_library *library) {
    static const char name[] = VENDOR_VERSION_FUNCTION;
    CUresult (*get_version)(int *) = (CUresult(*)(int *))seam_library_function(library, name);
    int version = 0;
    free(cu->path);
    cuseam_status status = seam_library_path(library, &cu->path);
    if (status == CUSEAM_OK)
        status = get_version ? driver_check(cu, get_version(&version), name) : not_a_driver(cu, name);
    if (status == CUSEAM_OK) {
        cu->library.file = library;
        cu->library.version = vendor_version(version);
        status = check_major(cu);
    } else if (!get_version || status == CUSEAM_ERROR_DRIVER_STUB) {
        seam_library_close(library);
    }
    return status;
}

static cuseam_status try_library(driver *cu, const char *name, bool is_file) {
    seam_library *library;
    const cuseam_status status =
        is_file ? seam_library_open(name, &library) : seam_library_open_system(name, &library);
    if (status == CUSEAM_ERROR_NOT_FOUND) return CUSEAM_ERROR_NO_DRIVER;
    return status == CUSEAM_OK ? examine(cu, library) : status;
}

/* `place` is a bare name, a path, or a path that begins with a $VARIABLE. */
static cuseam_status try_place(driver *cu, const char *place) {
    if (*place != '$') return try_library(cu, place, strchr(place, '/') != NULL);
    const char *rest = strchr(place, '/');
    char variable[32], *root;
    (void)snprintf(variable, sizeof variable, "%.*s", (int)(rest - place - 1), place + 1);
    CUSEAM_TRY(seam_environment(variable, &root));
    const bool is_absolute = root && seam_path_is_absolute(root);
    char *path = is_absolute ? seam_format("%s%s", root, rest) : NULL;
    free(root);
    if (!is_absolute) return SEAM_FAIL(CUSEAM_ERROR_NO_DRIVER, "%s is unset or relative", variable);
    const cuseam_status status = path ? try_library(cu, path, true) : SEAM_NO_MEMORY("a path");
    free(path);
    return status;
}

static cuseam_status search(driver *cu) {
    static const char *const names[] = {VENDOR_DRIVER_NAMES};
    seam_outcome stub = {0};
    char tried[2048] = "";
    for (size_t i = 0; i < SEAM_LENGTH(names); i++) {
        const cuseam_status status = try_place(cu, names[i]);
        if (status == CUSEAM_ERROR_DRIVER_STUB)
            seam_outcome_add(&stub, status);
        else if (status != CUSEAM_ERROR_NO_DRIVER)
            return status;
        const size_t used = strlen(tried);
        (void)snprintf(tried + used, sizeof tried - used, "%s%.400s", used ? "; " : "", seam_message());
    }
#ifdef VENDOR_OTHER_DRIVER_NAMES
    static const char *const others[] = {VENDOR_OTHER_DRIVER_NAMES};
    for (size_t i = 0; i < SEAM_LENGTH(others); i++) {
        const cuseam_status status = try_place(cu, others[i]);
        if (status != CUSEAM_ERROR_NO_DRIVER) return status;
    }
#endif
    if (stub.status != CUSEAM_OK) return seam_outcome_end(&stub);
    return SEAM_FAIL(CUSEAM_ERROR_NO_DRIVER,
                     "no " VENDOR_DRIVER_TITLE
                     " is installed here; install it, give a container access to the GPU, "
                     "or set " VENDOR_DRIVER_VARIABLE " to its library. Tried: %s",
                     tried);
}

static cuseam_status find_library(driver *cu) {
    char *chosen;
    CUSEAM_TRY(seam_environment(VENDOR_DRIVER_VARIABLE, &chosen));
    if (!chosen) return search(cu);
    const cuseam_status status = try_library(cu, chosen, true);
    free(chosen);
    if (status != CUSEAM_ERROR_NO_DRIVER) return status;
    return SEAM_FAIL(status,
                     VENDOR_DRIVER_VARIABLE " names no " VENDOR_DRIVER_TITLE "; correct or unset it: %s",
                     seam_message());
}

static cuseam_status apply_cap(driver *cu, uint32_t cap) {
    const bool capped = cap && cap < cu->library.version;
    if (capped) cu->library.version = cap;
    if (cu->library.version >= VENDOR_OLDEST_DRIVER) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_DRIVER_TOO_OLD, "%s %s API %u.%u, but cuseam needs %u.%u or later; %s",
                     cu->path, capped ? "is capped at" : "has", VERSION_PARTS(cu->library.version),
                     VERSION_PARTS(VENDOR_OLDEST_DRIVER),
                     capped ? "raise max_driver_version" : "update the " VENDOR_DRIVER_TITLE);
}

cuseam_status driver_load(driver *cu, uint32_t cap) {
    static const char init_name[] = VENDOR_FUNCTION_PREFIX "Init";
    CUSEAM_TRY(find_library(cu));
    CUSEAM_TRY(apply_cap(cu, cap));

    CUresult (*init)(unsigned) = (CUresult(*)(unsigned))seam_library_function(cu->library.file, init_name);
    const char *missing = init ? vendor_connect(&cu->library) : init_name;
    if (missing) return not_a_driver(cu, missing);

    /* A driver that fails to start may refuse lookups too, and its own result says more. */
    const CUresult result = init(0);
    missing = resolve(cu);
    const cuseam_status status = driver_check(cu, result, init_name);
    /* The core would take these for a shortage that passes, and not go on to another device or the host. */
    if (status == CUSEAM_ERROR_OUT_OF_MEMORY || status == CUSEAM_ERROR_SYSTEM)
        return SEAM_FAIL(CUSEAM_ERROR_DRIVER,
                         "%s; the driver cannot start under a tight limit on address space or descriptors, "
                         "or in a sandbox that keeps it from its device files",
                         seam_message());
    CUSEAM_TRY(status);
    return missing ? not_a_driver(cu, missing) : CUSEAM_OK;
}
