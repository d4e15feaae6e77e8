#include "bench.h"

#include "base/os/file.h"
#include "base/os/library.h"
#include "base/os/thread.h"
#include "base/text.h"

cuseam_instance *bench_instance;
cuseam_device *bench_device;
OpaqueCUstream bench_stream;

static const char *program, *filter = "";
static char hardware[320] = "the CPU";
static FILE *json;
static bool quick, wrong_bytes;

void bench_begin(int argc, char **argv) {
    program = seam_path_name(argv[0]);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--quick") == 0) {
            quick = true;
        } else if (strcmp(argv[i], "--filter") == 0 && i + 1 < argc) {
            filter = argv[++i];
        } else if (strcmp(argv[i], "--json") == 0 && i + 1 < argc && !json) {
            json = fopen(argv[++i], "a");
            if (json) continue;
            perror(argv[i]);
            exit(1);
        } else {
            (void)fprintf(stderr, "usage: %s [--json FILE] [--filter TEXT] [--quick]\n", program);
            exit(2);
        }
    }
}

int bench_end(void) {
    CUSEAM_ASSERT_OK(cuseam_instance_destroy(bench_instance));
    bench_instance = NULL;
    const bool unwritten = json && fclose(json) != 0;
    if (unwritten) perror("the JSON file");
    return wrong_bytes || unwritten;
}

bool bench_wanted(const char *name) {
    return strstr(name, filter) != NULL;
}

bool bench_is_quick(void) {
    return quick;
}

static void add_field(seam_text *line, const char *key, const char *text) {
    seam_text_printf(line, "\"%s\": \"", key);
    for (; *text; text++) {
        const bool plain = (unsigned char)*text >= ' ' && *text != '"' && *text != '\\';
        seam_text_printf(line, plain ? "%c" : "\\u%04x", *text);
    }
    seam_text_printf(line, "\"");
}

static seam_text begin_line(const char *name) {
    seam_text line = {0};
    seam_text_printf(&line, "{");
    add_field(&line, "program", program);
    seam_text_printf(&line, ", ");
    add_field(&line, "case", name);
    seam_text_printf(&line, ", ");
    return line;
}

static void end_line(seam_text *line) {
    if (line->failed) abort();
    if (json) (void)fprintf(json, "%s}\n", line->data);
    free(line->data);
    (void)fflush(NULL);
}

void bench_skip_case(const char *name, const char *reason) {
    if (*name && !bench_wanted(name)) return;
    printf("\n%s%s%s: skipped: %s\n", program, *name ? ", " : "", name, reason);
    seam_text line = begin_line(name);
    add_field(&line, "skipped", reason);
    end_line(&line);
}

void bench_skip(const char *reason) {
    bench_skip_case("", reason);
    exit(bench_end());
}

void bench_open(const cuseam_instance_options *options) {
    CUSEAM_ASSERT_OK(cuseam_instance_create(options, &bench_instance));
    if (cuseam_device_open(bench_instance, "cuda", &bench_device) != CUSEAM_OK)
        bench_skip(cuseam_last_error());
    CUSEAM_ASSERT_OK(cuseam_stream_create(bench_device, NULL, &bench_stream));
    cuseam_device_info info = {.struct_size = sizeof info};
    CUSEAM_ASSERT_OK(cuseam_device_get_info(bench_device, &info));
    (void)snprintf(hardware, sizeof hardware, "%s, driver API %u.%u", info.name, info.driver_version / 1000,
                   info.driver_version % 1000 / 10);
}

cuseam_native_function bench_driver_function(const char *name, uint32_t version) {
    cuseam_native_function function = NULL;
    return cuseam_native_driver_function(bench_device, name, version, &function) == CUSEAM_OK ? function
                                                                                              : NULL;
}

uint64_t bench_now_ns(void) {
    return seam_now_ns();
}

char *bench_build_path(const char *relative) {
    char *own = NULL;
    CUSEAM_ASSERT_OK(seam_program_path(&own));
    char *path = seam_format("%.*s../%s", (int)(seam_path_name(own) - own), own, relative);
    free(own);
    if (!path) abort();
    return path;
}

void *bench_alloc(size_t size) {
    void *bytes = calloc(size, 1);
    if (bytes) return bytes;
    perror(program);
    abort();
}

void bench_fill_random(void *bytes, size_t size, uint64_t seed) {
    for (size_t at = 0; at < size; at += sizeof seed) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        const uint64_t word = seed ^ (seed >> 29);
        if (size - at >= sizeof word)
            memcpy((char *)bytes + at, &word, sizeof word);
        else
            memcpy((char *)bytes + at, &word, size - at);
    }
}

static size_t contender_count(const bench_case *test) {
    size_t count = 0;
    while (count < BENCH_MAX_CONTENDERS && test->contenders[count].name) count++;
    return count;
}

static int by_value(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* The spread is the distance between the quartiles, as a share of the median. The ratio and the excess
   compare with the first contender round by round, so the machine's slow changes of speed cancel out. */
typedef struct summary {
    double median, spread, ratio, excess;
} summary;

static double sort_for_median(double *values, size_t count) {
    qsort(values, count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static summary summarise(const bench_case *test, const double *ours, const double *theirs) {
    const size_t count = test->rounds;
    const double operations = test->operations ? test->operations : 1;
    double *values = bench_alloc(count * sizeof *values);
    summary result;
    for (size_t i = 0; i < count; i++) values[i] = theirs[i] / operations;
    result.median = sort_for_median(values, count);
    result.spread = result.median > 0 ? (values[count * 3 / 4] - values[count / 4]) / result.median : 0;
    for (size_t i = 0; i < count; i++) values[i] = ours[i] > 0 ? theirs[i] / ours[i] : 0;
    result.ratio = sort_for_median(values, count);
    for (size_t i = 0; i < count; i++) values[i] = (ours[i] - theirs[i]) / operations;
    result.excess = sort_for_median(values, count);
    free(values);
    return result;
}

/* Prints the goal and returns whether it is met. */
static bool judge(const bench_contender *peer, summary time) {
    switch (peer->goal) {
    case BENCH_TIMES_FASTER: printf("  at least %gx faster", peer->target); return time.ratio >= peer->target;
    case BENCH_AT_MOST_TIMES:
        printf("  %.3fx its time, at most %gx", 1 / time.ratio, peer->target);
        return 1 / time.ratio <= peer->target;
    case BENCH_AT_MOST_NS_OVER:
        printf("  %+.1f ns, at most %+g", time.excess, peer->target);
        return time.excess <= peer->target;
    default: printf("  under %g us", peer->target / 1e3); return time.median < peer->target;
    }
}

static void print_heading(void) {
    static char printed[sizeof hardware];
    if (strcmp(printed, hardware) == 0) return;
    memcpy(printed, hardware, sizeof printed);
    printf("\n%s on %s\n%-44s %-20s %13s %7s %7s %8s  %s\n", program, hardware, "case", "contender",
           "median us", "spread", "GB/s", "ratio", "target");
}

void bench_report(const bench_case *test, const double *samples) {
    static const char *const goal_names[] = {"", "times_faster", "at_most_times", "at_most_ns_over",
                                             "under_ns"};
    if (!bench_wanted(test->name)) return;
    print_heading();
    seam_text line = begin_line(test->name);
    add_field(&line, "hardware", hardware);
    seam_text_printf(&line, ", \"rounds\": %u, \"bytes\": %llu, \"contenders\": [", test->rounds,
                     (unsigned long long)test->bytes);
    for (size_t i = 0; i < contender_count(test); i++) {
        const bench_contender *peer = &test->contenders[i];
        if (peer->absent) continue;
        const summary time = summarise(test, samples, samples + i * test->rounds);
        printf("%-44s %-20s %13.3f %6.1f%%", i ? "" : test->name, peer->name, time.median / 1e3,
               time.spread * 100);
        printf(test->bytes ? " %7.1f" : "        ", (double)test->bytes / time.median);
        printf(" %8.2f", time.ratio);
        seam_text_printf(&line, "%s{", i ? ", " : "");
        add_field(&line, "name", peer->name);
        seam_text_printf(&line, ", \"median_ns\": %.1f, \"spread\": %.3f, \"ratio\": %.3f", time.median,
                         time.spread, time.ratio);
        if (peer->goal != BENCH_NO_GOAL) {
            const bool met = judge(peer, time);
            printf(": %s", met ? "met" : "MISSED");
            seam_text_printf(&line, ", \"goal\": \"%s\", \"target\": %g, \"met\": %s", goal_names[peer->goal],
                             peer->target, met ? "true" : "false");
        }
        printf("\n");
        seam_text_printf(&line, "}");
    }
    seam_text_printf(&line, "]");
    end_line(&line);
}

static double time_once(const bench_case *test, const bench_contender *contender) {
    if (test->before) test->before(test->user);
    const uint64_t began = seam_now_ns();
    contender->run(contender->user ? contender->user : test->user);
    const uint64_t took = seam_now_ns() - began;
    if (test->after) test->after(test->user);
    return (double)took;
}

static bool warm_up_and_check(const bench_case *test, const bench_contender *contender) {
    if (test->spoil) test->spoil(test->user);
    (void)time_once(test, contender);
    if (!test->check || test->check(test->user)) return true;
    printf("%s, %s: FAILED: %s gave wrong bytes\n", program, test->name, contender->name);
    seam_text line = begin_line(test->name);
    add_field(&line, "wrong_bytes", contender->name);
    end_line(&line);
    wrong_bytes = true;
    return false;
}

/* A new order for each round, so that none always inherits the same one's caches and queues. */
static void shuffle(size_t *order, size_t count, uint64_t round) {
    uint32_t random[BENCH_MAX_CONTENDERS];
    bench_fill_random(random, sizeof random, round);
    for (size_t i = 0; i < count; i++) {
        const size_t other = random[i] % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

void bench_measure(const bench_case *test) {
    if (!bench_wanted(test->name)) return;
    bench_case filled = *test;
    if (!filled.rounds) filled.rounds = 21;
    if (quick) filled.rounds = 1;
    const size_t count = contender_count(test);
    for (size_t i = 0; i < count; i++)
        if (!test->contenders[i].absent && !warm_up_and_check(test, &test->contenders[i])) return;

    double *samples = bench_alloc(sizeof *samples * BENCH_MAX_CONTENDERS * filled.rounds);
    for (size_t round = 0; round < filled.rounds; round++) {
        size_t order[BENCH_MAX_CONTENDERS] = {0};
        shuffle(order, count, round);
        for (size_t i = 0; i < count; i++) {
            const bench_contender *contender = &test->contenders[order[i]];
            samples[order[i] * filled.rounds + round] = contender->absent ? 0 : time_once(test, contender);
        }
    }
    bench_report(&filled, samples);
    free(samples);
}
