#include "misuse.h"

#include "base/os/file.h"
#include "base/text.h"

enum { MOST_ARGUMENTS = 12, MAX_VALUE_SIZE = 1024, UNTOUCHED = 0xa5 };

static seam_text covered;

static struct {
    const char *function;
    const fake_control *fake;
    unsigned way;                  /* how this call is wrong */
    unsigned count;                /* arguments so far */
    const char *wrong_name;        /* null if none is wrong */
    unsigned ways[MOST_ARGUMENTS]; /* that were tried */
    size_t output_sizes[MOST_ARGUMENTS];
    _Alignas(8) unsigned char values[MOST_ARGUMENTS][MAX_VALUE_SIZE];
    bool is_done;
} state;

void misuse_mark_covered(const char *function) {
    seam_text_printf(&covered, " %s;", function);
}

void misuse_expect_all_exports(void) {
    char *map;
    size_t size, count = 0;
    cr_assert(seam_file_read(test_build_path("share/misuse/core.map"), 1 << 20, &map, &size) == CUSEAM_OK);
    for (const char *at = map; (at = strstr(at, " cuseam_")) != NULL; at++, count++) {
        char *entry = seam_format("%.*s;", (int)strcspn(at, ";"), at);
        cr_expect(strstr(covered.data, entry), "add%s to tests/robustness/misuse/calls.c", entry);
        free(entry);
    }
    cr_assert(count > 100);
    free(map);
}

void misuse_begin(const char *function) {
    memset(&state, 0, sizeof state);
    state.function = function;
    misuse_mark_covered(function);
    state.fake = test_fake();
    handles_create();
}

bool misuse_next(void) {
    if (state.is_done) {
        handles_destroy();
        return false;
    }
    state.count = 0;
    state.wrong_name = NULL;
    memset(state.output_sizes, 0, sizeof state.output_sizes);
    cuseam_set_last_error(CUSEAM_OK, "");
    return true;
}

/* Counts an argument, and returns the way in which it is wrong this time, or 0. The wrong one is the first
   that has a way left. */
static unsigned next_argument(const char *name, unsigned ways) {
    cr_assert(state.count < MOST_ARGUMENTS);
    unsigned *used = &state.ways[state.count++];
    const unsigned left = ways & ~*used;
    if (state.wrong_name || !left) return 0;
    state.wrong_name = name;
    state.way = left & -left;
    *used |= state.way;
    return state.way;
}

static void *current_argument_storage(void) {
    return state.values[state.count - 1];
}

void *misuse_handle(const char *name, unsigned ways, size_t offset) {
    const unsigned way = next_argument(name, ways);
    const handles *set = way == DESTROYED ? &destroyed : &live;
    if (way == FOREIGN) set = &foreign;
    if (way == OTHER_KIND)
        offset = offset == offsetof(handles, event) ? offsetof(handles, stream) : offsetof(handles, event);

    uint64_t bits = 0;
    if (way != NULL_POINTER && way != NULL_HANDLE) memcpy(&bits, (const char *)set + offset, sizeof bits);
    if (way == LAST_BYTES) bits += ALLOCATION_SIZE - 4;
    return memcpy(current_argument_storage(), &bits, sizeof bits);
}

void *misuse_pointer(const char *name, const void *right) {
    return next_argument(name, NULL_POINTER) ? NULL : (void *)right;
}

void *misuse_struct(const char *name, unsigned ways, const void *right, size_t size) {
    const unsigned way = next_argument(name, size > sizeof right ? ways : ways & ~POINTER_SIZE);
    uint32_t *copy = memcpy(memset(current_argument_storage(), 0, MAX_VALUE_SIZE), right, size);
    if (way == NO_SIZE) *copy = 0;
    if (way == SHORT_SIZE) *copy = 2;
    if (way == POINTER_SIZE) *copy = sizeof right;
    if (way == ODD_SIZE) *copy -= 1;
    if (way == HUGE_SIZE) *copy = UINT32_MAX - 7;
    return way == NULL_POINTER ? NULL : copy;
}

void *misuse_output(const char *name, unsigned ways, size_t size) {
    if (next_argument(name, ways)) return NULL;
    state.output_sizes[state.count - 1] = size;
    return memset(current_argument_storage(), UNTOUCHED, size);
}

uint64_t misuse_number(const char *name, unsigned ways, uint64_t right) {
    switch (next_argument(name, ways)) {
    case ZERO: return 0;
    case ONE_PAST: return right + 4;
    case NEAR_LARGEST: return SIZE_MAX - 4095;
    case UNKNOWN_BITS:
    case LARGEST:
    case PAST_LIMIT: return SIZE_MAX;
    default: return right;
    }
}

static cuseam_status status_of(unsigned way) {
    if (way == PAST_LIMIT) return CUSEAM_ERROR_LIMIT;
    if (way == UNKNOWN_BITS) return CUSEAM_ERROR_UNSUPPORTED;
    return way & ANY_HANDLE ? CUSEAM_ERROR_INVALID_HANDLE : CUSEAM_ERROR_INVALID_ARGUMENT;
}

static bool outputs_are_null(void) {
    static const unsigned char zero[MAX_VALUE_SIZE];
    for (unsigned i = 0; i < state.count; i++)
        if (memcmp(state.values[i], zero, state.output_sizes[i]) != 0) return false;
    return true;
}

void misuse_check_result(cuseam_status status) {
    char violation[256];
    const char *message = cuseam_last_error(), *name = state.wrong_name;
    cr_expect(!state.fake->take_violations(violation), "%s reached the driver: %s", state.function,
              violation);
    state.is_done = !name;
    if (state.is_done) {
        cr_expect(status == CUSEAM_OK, "%s with right arguments: %s", state.function, message);
        return;
    }
    cr_expect(status == status_of(state.way) && *message, "%s with a wrong %s (way 0x%x) gave %s \"%s\"",
              state.function, name, state.way, cuseam_status_name(status), message);
    if (state.way & ANY_SIZE) cr_expect(strstr(message, "struct_size"), "%s: %s", state.function, message);
    cr_expect(outputs_are_null(), "%s with a wrong %s left an output set", state.function, name);
}
