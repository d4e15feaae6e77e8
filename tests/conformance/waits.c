/* Reads the table of docs/waits.md, and holds each function to its row beside a blocked stream. */
#include "waits.h"

#include "base/message.h"
#include "base/os/file.h"

typedef enum awaited {
    NOBODY,
    ITS_STREAM,
    AT_MOST_ITS_STREAM,
    A_PEER,
    PENDING_RELEASES,
    THE_GPU,
    THE_GPU_UNLESS_BLOCKED,
    AWAITED_COUNT
} awaited;

static const char *const awaited_names[AWAITED_COUNT] = {
    "nobody",           "its stream", "at most its stream",     "a peer",
    "pending releases", "the GPU",    "the GPU, unless blocked"};

/* One function of one row. */
typedef struct promise {
    char function[64], when[64];
    awaited waits_for;
} promise;

static promise promises[512];
static size_t promise_count;
static waits_case *cases, **end_of_cases = &cases;

void waits_add(waits_case *added) {
    *end_of_cases = added;
    end_of_cases = &added->next;
}

void waits_evaluate(OpaqueCUstream stream, ...) {
    (void)stream;
}

static char *read_shared_file(const char *relative) {
    char *text;
    size_t size;
    cr_assert(seam_file_read(test_build_path(relative), 1 << 20, &text, &size) == CUSEAM_OK, "%s", relative);
    return text;
}

/* Ends the cell that begins at `*at`, returns it without its padding, and moves on to the next. */
static char *take_cell(char **at) {
    char *cell = *at + strspn(*at, " "), *end = cell + strcspn(cell, "|\n");
    cr_assert(*end == '|', "a row of docs/waits.md has too few columns: %.60s", cell);
    *at = end + 1;
    while (end > cell && end[-1] == ' ') end--;
    *end = '\0';
    return cell;
}

static void read_row(char **at) {
    const char *functions = take_cell(at), *when = take_cell(at), *waits_for = take_cell(at);
    awaited found = 0;
    while (found < AWAITED_COUNT && strcmp(awaited_names[found], waits_for) != 0) found++;
    cr_assert(found < AWAITED_COUNT, "docs/waits.md has the unknown wait \"%s\"", waits_for);
    for (const char *name = functions; (name = strstr(name, "`cuseam_")) != NULL;) {
        cr_assert(promise_count < SEAM_LENGTH(promises));
        promise *added = &promises[promise_count++];
        name++;
        snprintf(added->function, sizeof added->function, "%.*s", (int)strcspn(name, "`"), name);
        snprintf(added->when, sizeof added->when, "%s", when);
        added->waits_for = found;
    }
}

static void read_table(void) {
    char *page = read_shared_file("share/waits/waits.md");
    for (char *at = page; (at = strstr(at, "\n| `cuseam_")) != NULL;) {
        at += strlen("\n|");
        read_row(&at);
    }
    free(page);
}

static bool is_case_of(const waits_case *tested, const promise *row) {
    return strcmp(tested->function, row->function) == 0 && strcmp(tested->when, row->when) == 0;
}

static const promise *promise_of(const waits_case *tested) {
    for (size_t i = 0; i < promise_count; i++)
        if (is_case_of(tested, &promises[i])) return &promises[i];
    return NULL;
}

static bool has_row(const char *function, size_t length) {
    for (size_t i = 0; i < promise_count; i++)
        if (strlen(promises[i].function) == length && memcmp(promises[i].function, function, length) == 0)
            return true;
    return false;
}

TestSuite(waits, .init = read_table, .timeout = TEST_TIMEOUT);

Test(waits, every_function_has_a_row_and_every_row_a_case) {
    char *map = read_shared_file("share/waits/core.map");
    size_t export_count = 0;
    for (const char *at = map; (at = strstr(at, " cuseam_")) != NULL; export_count++) {
        const size_t length = strcspn(++at, ";");
        cr_expect(has_row(at, length), "add %.*s to docs/waits.md", (int)length, at);
    }
    free(map);
    cr_assert(export_count > 100);

    for (const promise *row = promises; row < promises + promise_count; row++) {
        const waits_case *tested = cases;
        while (tested && !is_case_of(tested, row)) tested = tested->next;
        cr_expect(tested, "add %s \"%s\" to tests/conformance/waits_cases.c", row->function, row->when);
    }
    for (const waits_case *tested = cases; tested; tested = tested->next)
        cr_expect(promise_of(tested), "add %s \"%s\" to docs/waits.md", tested->function, tested->when);
}

/* One run of a case. */
typedef struct trial {
    test_gate_kind gate;
    bool is_on_blocked_stream;
    enum { MUST_RETURN, MUST_WAIT, MAY_WAIT } outcome;
    bool is_beside_foreign_capture;
} trial;

static OpaqueCUstream blocked, unblocked, given;
static test_gate *gates[2];
static bool is_left_out, has_foreign_stream;
static int left_out_count;

void waits_leave_out(void) {
    is_left_out = true;
}

static void set_up(void) {
    /* Some cases fill the GPU, and a sanitizer's work grows with the size of an allocation. */
    if (!test_is_on_host() && test_fake()) test_fake()->set_memory(256 << 20);
    test_open_with_alarm();
    blocked = test_new_stream();
    unblocked = test_new_stream();
    test_bystander_prepare();
    if (test_support(CUSEAM_FEATURE_TIMELINES))
        gates[TEST_GATE_TIMELINE] = test_gate_create(device, TEST_GATE_TIMELINE);
    gates[TEST_GATE_HOST_FUNCTION] = test_gate_create(device, TEST_GATE_HOST_FUNCTION);
    /* A plugin of 1.0 does not relax the capture mode for all of its calls. */
    has_foreign_stream = test_device_info().vendor == CUSEAM_VENDOR_CUDA && !test_has_first_plugin();
    if (has_foreign_stream) test_foreign_stream_create();
}

static void tear_down(void) {
    if (left_out_count)
        printf("waits: skipped %d cases that need what device \"%s\" lacks\n", left_out_count,
               test_selector());
    if (has_foreign_stream) test_foreign_stream_destroy();
    test_close();
}

static bool lacks_a_feature(void) {
#define X(name, value, key) || !test_support(name)
    return false CUSEAM_FEATURE_LIST(X);
#undef X
}

static cuseam_status call_case(void *tested) {
    return ((const waits_case *)tested)->call(given);
}

static void block(const trial *how) {
    OpaqueCUstream stream;
    cuseam_device *second = waits_second_device(&stream);
    test_gate_block(gates[how->gate], device, blocked);
    /* Two host devices share nothing, so the one that is closed needs blocked work of its own. */
    if (second && test_is_on_host() && how->gate == TEST_GATE_HOST_FUNCTION)
        test_gate_block(gates[how->gate], second, stream);
}

static void run_trial(waits_case *tested, trial how) {
    char name[256];
    snprintf(name, sizeof name, "%s (case %s), %s a stream that a %s blocks,", tested->function,
             tested->label, how.is_on_blocked_stream ? "on" : "beside",
             how.gate == TEST_GATE_TIMELINE ? "timeline" : "host function");
    given = how.is_on_blocked_stream ? blocked : unblocked;
    is_left_out = false;
    tested->prepare(given);
    if (is_left_out) {
        left_out_count++;
        waits_forget_arguments();
        return;
    }

    const bool captures = how.is_beside_foreign_capture && has_foreign_stream;
    const uint64_t freezes = test_freezes();
    block(&how);
    if (captures) test_foreign_capture_begin();
    test_thread *caller = test_thread_start(call_case, tested);
    const uint64_t began = seam_now_ns(), limit = how.outcome == MUST_RETURN ? test_patience() : SHORT_WAIT;
    while (!test_thread_has_ended(caller) && seam_now_ns() - began < limit) seam_back_off(began);
    const bool returned_alone = test_thread_has_ended(caller) && seam_now_ns() - began < limit;
    if (captures) cr_expect(test_foreign_capture_end(), "%s ruined another library's capture", name);

    /* Before 12.5 a blocking destroy must synchronize the context, which no capture may overlap. */
    const bool may_capture = how.outcome != MUST_WAIT || how.gate == TEST_GATE_TIMELINE ||
                             (test_device_info().driver_version >= 12050 && !test_has_first_plugin());
    const cuseam_status bystanders_status = test_bystander_work(may_capture);
    cr_expect(bystanders_status == CUSEAM_OK, "%s made another thread fail: %s", name, cuseam_last_error());
    const bool returned = test_thread_has_ended(caller);
    const bool froze = test_freezes() != freezes;
    const bool was_shut = test_gate_open(gates[how.gate]);
    const cuseam_status status = test_thread_join(caller);

    if (status == CUSEAM_ERROR_NO_COMPILER || (status == CUSEAM_ERROR_UNSUPPORTED && lacks_a_feature())) {
        left_out_count++;
    } else {
        cr_expect(status == CUSEAM_OK, "%s gave %s: %s", name, cuseam_status_name(status),
                  cuseam_last_error());
        if (how.outcome == MUST_RETURN && !was_shut && !returned_alone)
            cr_expect(false, "%s waited", name);
        else
            cr_expect(was_shut && !froze, "%s held up another thread", name);
        cr_expect(how.outcome != MUST_WAIT || !returned || !was_shut, "%s did not wait", name);
    }

    OK(cuseam_stream_sync(device, blocked));
    OK(cuseam_stream_sync(device, unblocked));
    waits_forget_arguments();
    OK(cuseam_device_trim(device));
}

static void run_cases(awaited waits_for, trial how) {
    size_t count = 0;
    if (!gates[how.gate]) how.gate = TEST_GATE_HOST_FUNCTION;
    for (waits_case *tested = cases; tested; tested = tested->next) {
        const promise *row = promise_of(tested);
        if (!row || row->waits_for != waits_for) continue;
        run_trial(tested, how);
        count++;
    }
    cr_expect(count > 0, "no case waits for %s", awaited_names[waits_for]);
}

/* Each of these two tests has a process of its own, in which most calls are the first of their kind. */
static void run_cases_that_never_wait(test_gate_kind gate, bool is_on_blocked_stream) {
    const trial how = {gate, is_on_blocked_stream, MUST_RETURN, true};
    run_cases(NOBODY, how);
    run_cases(A_PEER, how);
}

Test(waits, for_nobody_on_a_blocked_stream) {
    set_up();
    run_cases_that_never_wait(TEST_GATE_TIMELINE, true);
    tear_down();
}

Test(waits, for_nobody_beside_a_blocked_stream) {
    set_up();
    run_cases_that_never_wait(TEST_GATE_HOST_FUNCTION, false);
    run_cases(ITS_STREAM, (trial){TEST_GATE_TIMELINE, false, MUST_RETURN, true});
    run_cases(AT_MOST_ITS_STREAM, (trial){TEST_GATE_TIMELINE, false, MUST_RETURN, true});
    tear_down();
}

Test(waits, last_until_the_stream_moves_and_hold_up_only_their_caller) {
    set_up();
    run_cases(ITS_STREAM, (trial){TEST_GATE_TIMELINE, true, MUST_WAIT, false});
    run_cases(AT_MOST_ITS_STREAM, (trial){TEST_GATE_TIMELINE, true, MAY_WAIT, false});
    /* Beside an unmet wait an allocation gives up in the end, which a slow machine would see. */
    run_cases(PENDING_RELEASES, (trial){TEST_GATE_HOST_FUNCTION, true, MUST_WAIT, false});
    run_cases(THE_GPU, (trial){TEST_GATE_TIMELINE, false, MUST_WAIT, false});
    run_cases(THE_GPU_UNLESS_BLOCKED, (trial){TEST_GATE_HOST_FUNCTION, false, MUST_WAIT, false});
    if (gates[TEST_GATE_TIMELINE])
        run_cases(THE_GPU_UNLESS_BLOCKED, (trial){TEST_GATE_TIMELINE, false, MUST_RETURN, false});
    tear_down();
}
