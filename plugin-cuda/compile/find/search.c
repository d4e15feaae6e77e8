#include "compile/find/search.h"

#include "base/list.h"
#include "base/os/process.h"

static const char *const places[] = {RTC_PLACES};

/* The steps of the search are the variable, each place, and the loader. */
enum { LOADER_STEP = SEAM_LENGTH(places) + 1 };

/* Every warm start pays for the search, so a folder's links are followed only if it holds a compiler. */
typedef struct searched_folder {
    char *path;
    seam_file_info info;
} searched_folder;

/* A folder whose names are at hand. */
typedef struct listing {
    seam_file_info info;
    seam_names names;
} listing;

void search_init(compiler_search *search) {
    seam_mutex_init(&search->lock);
}

void search_free(compiler_search *search) {
    while (search->first) {
        compiler *next = search->first->next;
        compiler_destroy(search->first);
        search->first = next;
    }
    for (size_t i = 0; i < search->searched_count; i++) free(search->searched[i].path);
    free(search->searched);
    free(search->own.program);
    free(search->own.plugin);
    seam_names_free(&search->reasons);
}

/* `near` is the folder in which the file, or a link to it, was seen. It may be null. */
static cuseam_status add_resolved(compiler_search *search, const char *path, const listing *near) {
    compiler **end = &search->first;
    for (; *end; end = &(*end)->next)
        if (strcmp((*end)->path, path) == 0) return CUSEAM_OK;
    char *folder = seam_path_folder(path);
    if (!folder) return SEAM_NO_MEMORY("a path");
    seam_names siblings = {0};
    const bool is_near = near && is_same_file(near->info, seam_file_query(folder));
    cuseam_status status = is_near ? CUSEAM_OK : seam_folder_list(folder, &siblings);
    if (!is_transient_failure(status))
        status = compiler_create(path, is_near ? &near->names : &siblings, end);
    seam_names_free(&siblings);
    free(folder);
    return status;
}

/* A link leads to the real folder, where the builtins and headers are. A path that leads nowhere is added as
   it is, to be listed with its defect. */
static cuseam_status add_file(compiler_search *search, const char *path, const listing *near) {
    char *resolved;
    cuseam_status status = seam_path_resolve(path, &resolved);
    if (status != CUSEAM_ERROR_OUT_OF_MEMORY) status = add_resolved(search, resolved ? resolved : path, near);
    free(resolved);
    return status;
}

static cuseam_status note_searched(compiler_search *search, const char *path, seam_file_info info) {
    searched_folder *list = seam_list_grow(search->searched, search->searched_count, sizeof *list);
    if (list) search->searched = list;
    char *copy = list ? seam_format("%s", path) : NULL;
    if (!copy) return SEAM_NO_MEMORY("a path");
    list[search->searched_count++] = (searched_folder){copy, info};
    return CUSEAM_OK;
}

static cuseam_status search_folder(compiler_search *search, const char *path) {
    listing folder = {.info = seam_file_query(path)};
    if (folder.info.type != SEAM_FILE_FOLDER) return CUSEAM_OK;
    for (size_t i = 0; i < search->searched_count; i++)
        if (is_same_file(search->searched[i].info, folder.info)) return CUSEAM_OK;
    cuseam_status status = seam_folder_list(path, &folder.names);
    for (size_t i = folder.names.count; status == CUSEAM_OK && i-- > 0;) {
        if (!compiler_version_of(folder.names.items[i], RTC_LIBRARY_STEM)) continue;
        char *file = seam_format("%s/%s", path, folder.names.items[i]);
        status = file ? add_file(search, file, &folder) : SEAM_NO_MEMORY("a path");
        free(file);
    }
    seam_names_free(&folder.names);
    if (status == CUSEAM_OK) return note_searched(search, path, folder.info);
    return is_transient_failure(status) ? status : CUSEAM_OK;
}

static cuseam_status search_place(compiler_search *search, const char *pattern) {
    seam_names folders = {0};
    cuseam_status status = places_expand(pattern, &search->own, &folders);
    for (size_t i = 0; status == CUSEAM_OK && i < folders.count; i++)
        status = search_folder(search, folders.items[i]);
    seam_names_free(&folders);
    return status;
}

static cuseam_status search_variable(compiler_search *search) {
    char *path;
    CUSEAM_TRY(seam_environment(RTC_VARIABLE, &path));
    search->named_by_variable = path != NULL;
    const cuseam_status status = path ? add_file(search, path, NULL) : CUSEAM_OK;
    free(path);
    return status;
}

/* Only loading tells what the loader would find, so it is asked last. */
static cuseam_status search_loader(void *argument) {
    compiler_search *search = argument;
    static const char *const names[] = {RTC_LOADER_NAMES};
    for (size_t i = 0; i < SEAM_LENGTH(names); i++) {
        seam_library *library;
        char *path = NULL;
        cuseam_status status = seam_library_open_system(names[i], &library);
        if (status == CUSEAM_OK) status = seam_library_path(library, &path);
        if (status == CUSEAM_OK) status = add_resolved(search, path, NULL);
        free(path);
        if (is_transient_failure(status)) return status;
    }
    return CUSEAM_OK;
}

static bool has_steps_before(const compiler_search *search, size_t end) {
    return search->next_step < (search->named_by_variable ? 1 : end);
}

/* A step that fails is taken again by the next call. */
static cuseam_status take_step(compiler_search *search) {
    const size_t step = search->next_step;
    if (step == 0)
        CUSEAM_TRY(search_variable(search));
    else if (step == LOADER_STEP)
        CUSEAM_TRY(compiler_run_task(search_loader, search));
    else
        CUSEAM_TRY(search_place(search, places[step - 1]));
    search->next_step++;
    return CUSEAM_OK;
}

/* A compiler's version tells what it should know. Once it is loaded, its own list has the last word. */
static compiler_fit fit_for_goal(const compiler *candidate, const compile_goal *goal, seam_text *why) {
    seam_text unwanted = {.failed = true}; /* a failed text takes no appends */
    compile_plan plan;
    if (!candidate->library || !goal->arch ||
        rtc_fit_for_goal(candidate->version, goal, &unwanted) == FIT_NONE)
        return rtc_fit_for_goal(candidate->version, goal, why);
    if (!compiler_plan(candidate, goal, &plan, why)) return FIT_NONE;
    if (strcmp(plan.arch, goal->arch) == 0) return FIT_FULL;
    seam_text_printf(why, "it is older than %s, so it can only give PTX for an earlier GPU", goal->arch);
    return FIT_TEXT_ONLY;
}

/* A compiler of rank 0 is unusable. Machine code counts for more than a whole set of headers. */
enum { TOP_RANK = 2 * FIT_FULL + 1 };

static int rank(const compiler *candidate, const compile_goal *goal, seam_text *why) {
    if (candidate->defect) {
        seam_text_printf(why, "it cannot be loaded: %s", candidate->defect);
        return 0;
    }
    if (candidate->version < RTC_OLDEST_VERSION) {
        seam_text_printf(why, "it is older than %u.%u", VERSION_PARTS(RTC_OLDEST_VERSION));
        return 0;
    }
    const compiler_fit fit = fit_for_goal(candidate, goal, why);
    if (fit == FIT_NONE) return 0;
    if (candidate->missing_header)
        seam_text_printf(why, "%sits headers lack %s", fit == FIT_FULL ? "" : "; ",
                         candidate->missing_header);
    return 2 * (int)fit + !candidate->missing_header;
}

static compiler *best_so_far(const compiler_search *search, const compile_goal *goal, int *best_rank) {
    compiler *best = NULL;
    *best_rank = 0;
    for (compiler *each = search->first; each; each = each->next) {
        seam_text unwanted = {.failed = true}; /* a failed text takes no appends */
        const int its_rank = rank(each, goal, &unwanted);
        if (its_rank <= *best_rank) continue;
        best = each;
        *best_rank = its_rank;
    }
    return best;
}

static cuseam_status explain_none(const compiler_search *search, const compile_goal *goal) {
    seam_text text = {0};
    seam_text_printf(&text, "no " RTC_TITLE " %s%s; %s.", search->first ? "suits " : "was found for ",
                     goal->arch ? goal->arch : "this machine",
                     search->named_by_variable ? RTC_VARIABLE " names the only one tried"
                                               : RTC_HOW_TO_INSTALL);
    for (const compiler *each = search->first; each; each = each->next) {
        seam_text_printf(&text, "\n  %s", each->path);
        if (each->version) seam_text_printf(&text, " (%u.%u)", VERSION_PARTS(each->version));
        seam_text_printf(&text, ": ");
        rank(each, goal, &text);
    }
    if (!search->named_by_variable) seam_text_printf(&text, "\nSearched: the loader's path");
    for (size_t i = 0; i < search->searched_count; i++) {
        char *resolved;
        (void)seam_path_resolve(search->searched[i].path, &resolved);
        seam_text_printf(&text, ", %s", resolved ? resolved : search->searched[i].path);
        free(resolved);
    }
    seam_message_set("%s", text.failed ? "no " RTC_TITLE " suits the target" : text.data);
    free(text.data);
    return CUSEAM_ERROR_NO_COMPILER;
}

/* Gives null if none suits. */
static cuseam_status find_best(compiler_search *search, const compile_goal *goal, compiler **best) {
    for (;;) {
        int best_rank;
        *best = best_so_far(search, goal, &best_rank);
        if (best_rank == TOP_RANK || !has_steps_before(search, *best ? LOADER_STEP : LOADER_STEP + 1))
            return CUSEAM_OK;
        CUSEAM_TRY(take_step(search));
    }
}

cuseam_status search_choose(compiler_search *search, const compile_goal *goal, compiler **chosen) {
    seam_mutex_lock(&search->lock);
    cuseam_status status = find_best(search, goal, chosen);
    if (status == CUSEAM_OK && !*chosen) status = explain_none(search, goal);
    seam_mutex_unlock(&search->lock);
    return status;
}

cuseam_status search_load(compiler_search *search, const compile_goal *goal, compiler *chosen,
                          bool *confirmed) {
    compiler *best = NULL;
    seam_mutex_lock(&search->lock);
    cuseam_status status = compiler_load(chosen);
    if (status == CUSEAM_OK) status = find_best(search, goal, &best);
    seam_mutex_unlock(&search->lock);
    *confirmed = best == chosen;
    return status;
}

static cuseam_status give_reason(compiler_search *search, const compile_goal *goal, const compiler *subject,
                                 const compiler *best, cuseam_compiler_info *info) {
    seam_text flaws = {0};
    const bool usable = rank(subject, goal, &flaws) > 0;
    const char *verdict = subject == best ? "chosen" : "not chosen", *ground = flaws.data;
    if (subject == best && flaws.size) verdict = "chosen for want of a better, though";
    if (!flaws.size)
        ground = subject == best ? "it is the first that suits" : "one that suits as well comes before it";
    if (!flaws.size && search->named_by_variable) ground = RTC_VARIABLE " names it";
    char *reason = flaws.failed ? NULL : seam_format("%s: %s", verdict, ground);
    const cuseam_status status =
        reason ? seam_names_keep(&search->reasons, reason, &info->reason) : SEAM_NO_MEMORY("a message");
    free(reason);
    free(flaws.data);
    info->status = usable ? CUSEAM_OK : CUSEAM_ERROR_NO_COMPILER;
    info->chosen = subject == best;
    return status;
}

static cuseam_status describe(compiler_search *search, const compile_goal *goal, size_t index,
                              cuseam_compiler_info *info) {
    while (has_steps_before(search, LOADER_STEP)) CUSEAM_TRY(take_step(search));
    for (compiler *each = search->first; each; each = each->next)
        if (each->version >= RTC_OLDEST_VERSION) CUSEAM_TRY(compiler_load(each));
    compiler *best, *subject;
    CUSEAM_TRY(find_best(search, goal, &best));
    for (subject = search->first; subject && index > 0; index--) subject = subject->next;
    if (!subject) return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND, "there are no more compilers");
    info->version = subject->version;
    info->path = subject->path;
    info->include_dir = subject->include_dirs.count ? subject->include_dirs.items[0] : "";
    return give_reason(search, goal, subject, best, info);
}

cuseam_status search_describe(compiler_search *search, const compile_goal *goal, size_t index,
                              cuseam_compiler_info *info) {
    seam_mutex_lock(&search->lock);
    const cuseam_status status = describe(search, goal, index, info);
    seam_mutex_unlock(&search->lock);
    return status;
}
