/* Looks for a library where the compiler is looked for. What is loaded stays so, and a loaded copy is always
   preferred, so later lookups find the same one with no state kept here. */
#include "compile/find/library.h"

#include "base/list.h"
#include "base/os/loaded_library.h"
#include "compile/find/places.h"

#include VENDOR_COMPILER_HEADER

#include <inttypes.h>

enum { HIGHEST_MAJOR = 30, MOST_NEEDS = 4, FILE_NAME_SIZE = 96 };

typedef struct known_library {
    const char *name;
    /* How far its major version lags behind that of its CUDA release; -1 if one says nothing of the other. */
    int lag;
    const char *needs[MOST_NEEDS]; /* in the order in which to load them */
} known_library;

static const known_library known_libraries[] = {
    {"cublas", 0, {"cublasLt"}},
    {"cublasLt", 0, {NULL}},
    {"cudart", 0, {NULL}},
    {"cufft", 1, {"nvJitLink"}},
    {"cufftw", 1, {"nvJitLink", "cufft"}},
    {"cusolver", 1, {"nvJitLink", "cublasLt", "cublas", "cusparse"}},
    {"cusparse", -1, {"nvJitLink"}},
    {"nvJitLink", 0, {NULL}},
};

/* A library, and the major versions of it that will do. */
typedef struct wanted_library {
    known_library facts;
    uint32_t lowest, highest;
} wanted_library;

typedef struct library_search {
    uint32_t driver_major;
    seam_names folders; /* that exist, resolved, and in the order of preference */
    seam_text refusals; /* a line for each file that could not be loaded */
} library_search;

/* A driver runs the libraries of its own major CUDA release and of earlier ones. */
static wanted_library any_that_suits(const char *name, uint32_t cuda_major) {
    wanted_library wanted = {{name, -1, {NULL}}, 1, HIGHEST_MAJOR};
    for (size_t i = 0; i < SEAM_LENGTH(known_libraries); i++)
        if (strcmp(known_libraries[i].name, name) == 0) wanted.facts = known_libraries[i];
    if (wanted.facts.lag >= 0) wanted.highest = cuda_major - (uint32_t)wanted.facts.lag;
    return wanted;
}

static const char *file_name(const wanted_library *wanted, uint32_t major, char name[FILE_NAME_SIZE]) {
    if (SEAM_WINDOWS)
        (void)snprintf(name, FILE_NAME_SIZE, "%s64_%" PRIu32 ".dll", wanted->facts.name, major);
    else
        (void)snprintf(name, FILE_NAME_SIZE, "lib%s.so.%" PRIu32, wanted->facts.name, major);
    return name;
}

static seam_library *find_loaded(const wanted_library *wanted) {
    char name[FILE_NAME_SIZE];
    seam_library *library = NULL;
    for (uint32_t major = wanted->highest; !library && major >= wanted->lowest; major--)
        library = seam_library_find_loaded(file_name(wanted, major, name));
    return library;
}

/* pip gives each library a folder of its own, beside the compiler's. */
static cuseam_status expand_place(const char *place, own_folders *own, seam_names *folders) {
    static const char compilers_wheel[] = "/cuda_nvrtc/";
    const char *wheel = strstr(place, compilers_wheel);
    if (!wheel) return places_expand(place, own, folders);
    char *pattern = seam_format("%.*s/*/%s", (int)(wheel - place), place, wheel + strlen(compilers_wheel));
    const cuseam_status status = pattern ? places_expand(pattern, own, folders) : SEAM_NO_MEMORY("a path");
    free(pattern);
    return status;
}

static cuseam_status keep_if_folder(const char *path, seam_names *folders) {
    if (seam_file_query(path).type != SEAM_FILE_FOLDER) return CUSEAM_OK;
    char *resolved;
    cuseam_status status = seam_path_resolve(path, &resolved);
    if (status != CUSEAM_ERROR_OUT_OF_MEMORY)
        status = seam_names_keep(folders, resolved ? resolved : path, NULL);
    free(resolved);
    return status;
}

static cuseam_status list_folders(seam_names *folders) {
    static const char *const places[] = {RTC_PLACES};
    own_folders own = {0};
    seam_names all = {0};
    cuseam_status status = CUSEAM_OK;
    for (size_t i = 0; status == CUSEAM_OK && i < SEAM_LENGTH(places); i++)
        status = expand_place(places[i], &own, &all);
    for (size_t i = 0; status == CUSEAM_OK && i < all.count; i++)
        status = keep_if_folder(all.items[i], folders);
    seam_names_free(&all);
    free(own.program);
    free(own.plugin);
    return status;
}

/* Gives the path of a version that lies in the folder, for free(), or null. */
static cuseam_status find_file(const char *folder, const wanted_library *wanted, uint32_t major,
                               char **path) {
    char name[FILE_NAME_SIZE];
    *path = seam_format("%s/%s", folder, file_name(wanted, major, name));
    if (!*path) return SEAM_NO_MEMORY("a path");
    if (seam_file_query(*path).type != SEAM_FILE_NONE) return CUSEAM_OK;
    free(*path);
    *path = NULL;
    return CUSEAM_OK;
}

static cuseam_status open_file(library_search *search, const char *path, seam_library **library) {
    const cuseam_status status = seam_library_open(path, library);
    if (status != CUSEAM_ERROR_NOT_FOUND) return status;
    seam_text_printf(&search->refusals, "\n  %s: %s", path, seam_message());
    return CUSEAM_OK;
}

/* Whether `other` is the folder itself, or that of another of pip's packages in the same environment. */
static bool is_installed_with(const char *folder, const char *other) {
    const char *end = NULL;
    for (const char *at = folder; (at = strstr(at, "/nvidia/")) != NULL; at++) end = at + strlen("/nvidia/");
    return end ? strncmp(folder, other, (size_t)(end - folder)) == 0 : strcmp(folder, other) == 0;
}

/* The loader would miss a library in another package's folder, or take one of another release from its own
   path. If none is found here, that is still left to the loader. */
static cuseam_status load_needed(library_search *search, const char *folder, const wanted_library *needed) {
    seam_library *library = find_loaded(needed);
    for (uint32_t major = needed->highest; !library && major >= needed->lowest; major--) {
        for (size_t i = 0; !library && i < search->folders.count; i++) {
            char *path = NULL;
            if (is_installed_with(folder, search->folders.items[i]))
                CUSEAM_TRY(find_file(search->folders.items[i], needed, major, &path));
            const cuseam_status status = path ? open_file(search, path, &library) : CUSEAM_OK;
            free(path);
            CUSEAM_TRY(status);
        }
    }
    return CUSEAM_OK;
}

static cuseam_status load_with_needs(library_search *search, const char *folder, const known_library *facts,
                                     uint32_t major, const char *path, seam_library **library) {
    const bool knows_release = facts->lag >= 0;
    for (size_t i = 0; i < MOST_NEEDS && facts->needs[i]; i++) {
        wanted_library needed = any_that_suits(facts->needs[i], knows_release ? major + (uint32_t)facts->lag
                                                                              : search->driver_major);
        if (knows_release && needed.facts.lag >= 0) needed.lowest = needed.highest;
        CUSEAM_TRY(load_needed(search, folder, &needed));
    }
    return open_file(search, path, library);
}

/* Leaves `library` null if there is none. */
static cuseam_status load(library_search *search, const wanted_library *wanted, seam_library **library) {
    CUSEAM_TRY(list_folders(&search->folders));
    for (size_t i = 0; !*library && i < search->folders.count; i++) {
        const char *folder = search->folders.items[i];
        for (uint32_t major = wanted->highest; !*library && major >= wanted->lowest; major--) {
            char *path;
            CUSEAM_TRY(find_file(folder, wanted, major, &path));
            const cuseam_status status =
                path ? load_with_needs(search, folder, &wanted->facts, major, path, library) : CUSEAM_OK;
            free(path);
            CUSEAM_TRY(status);
        }
    }
    for (uint32_t major = wanted->highest; !*library && major >= wanted->lowest; major--) {
        char name[FILE_NAME_SIZE];
        const cuseam_status status = seam_library_open_system(file_name(wanted, major, name), library);
        if (is_transient_failure(status)) return status;
    }
    return CUSEAM_OK;
}

static cuseam_status explain_none(const library_search *search, const wanted_library *wanted) {
    char name[FILE_NAME_SIZE];
    seam_text text = {0};
    if (wanted->lowest == wanted->highest)
        seam_text_printf(&text, "no usable %s was found", file_name(wanted, wanted->highest, name));
    else
        seam_text_printf(&text, "no library %s that suits the driver was found", wanted->facts.name);
    seam_text_printf(&text, "; install it with the toolkit, conda or pip, or put it beside the program.%s",
                     seam_text_get(&search->refusals));
    seam_text_printf(&text, "\nSearched: the loader's path");
    for (size_t i = 0; i < search->folders.count; i++)
        seam_text_printf(&text, ", %s", search->folders.items[i]);
    const cuseam_status status =
        text.failed ? SEAM_NO_MEMORY("a message") : SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND, "%s", text.data);
    free(text.data);
    return status;
}

static cuseam_status find_library(const gpu *device, const char *name, uint32_t major,
                                  seam_library **library) {
    library_search search = {.driver_major = device->cu->library.version / 1000};
    wanted_library wanted = any_that_suits(name, search.driver_major);
    if (wanted.facts.lag >= 0 && major > wanted.highest)
        return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND,
                         "%s %" PRIu32
                         " is too new for the driver, whose API is %u.%u; update the driver, or "
                         "use %s %" PRIu32,
                         name, major, VERSION_PARTS(device->cu->library.version), name, wanted.highest);
    if (major) wanted.lowest = wanted.highest = major;
    *library = find_loaded(&wanted);
    cuseam_status status = *library ? CUSEAM_OK : load(&search, &wanted, library);
    if (status == CUSEAM_OK && !*library) status = explain_none(&search, &wanted);
    seam_names_free(&search.folders);
    free(search.refusals.data);
    return status;
}

static cuseam_status library_function(gpu *device, const char *library, uint32_t major, const char *name,
                                      cuseam_native_function *function) {
    seam_library *found = NULL;
    CUSEAM_TRY(find_library(device, library, major, &found));
    *function = seam_library_function(found, name);
    if (*function) return CUSEAM_OK;
    char *path;
    (void)seam_library_path(found, &path);
    seam_message_set(
        "%s has no function \"%.200s\"; it may be too old, or export it with a suffix such as _v2",
        path ? path : library, name);
    free(path);
    return CUSEAM_ERROR_NOT_FOUND;
}

void library_slots(cuseam_plugin_table *table) {
    table->library_function = library_function;
}
