/* Random sequences of calls, good and bad, against a model that keeps the live handles and their bytes.
   CUSEAM_MODEL_SEED is the first seed and CUSEAM_MODEL_RUNS their number.

   The model is sequential. When work moves to another stream an event orders the two, and nothing else
   waits, so a device that runs work out of order gives wrong bytes. */
#include "base/message.h"
#include "bytes.h"
#include "work.h"

enum { SLOTS = 8, MOST_BYTES = 2048, STEPS = 1500, MOST_RANGES = 12 };

typedef struct contents {
    unsigned char bytes[MOST_BYTES];
    int owners; /* an import shares them with the export */
} contents;

/* A slot keeps its handle after the destroy, to be misused. */
typedef struct buffer {
    OpaqueCUdeviceptr base;
    uint64_t size;
    cuseam_memory_kind kind;
    contents *held; /* null unless it is live */
} buffer;

typedef struct handle {
    union {
        uint64_t bits;
        OpaqueCUstream stream;
        OpaqueCUevent event;
        cuseam_timeline *timeline;
    };
    bool live;
    uint64_t value; /* of a timeline, once the queued work is done */
} handle;

static struct {
    buffer buffers[SLOTS];
    contents pool[SLOTS];
    handle streams[SLOTS], events[SLOTS], timelines[SLOTS];
    OpaqueCUstream last_stream;
    OpaqueCUevent ordering_event;
    OpaqueCUfunction affine;
    int calls_queued;
    atomic_int calls_run;
} model;

static uint64_t seed, random_state, refusals;
static int step;

#define CHECK(holds)                                                                                         \
    do {                                                                                                     \
        if (!(holds)) fail(#holds, "is false");                                                              \
    } while (0)
#define EXPECT_STATUS(wanted, call) compare(wanted, call, #call)
#define EXPECT_OK(call) compare(CUSEAM_OK, call, #call)

static void fail(const char *what, const char *how) {
    cr_assert(false, "CUSEAM_MODEL_SEED=%llu, step %d: %s %s; the last error: %s", (unsigned long long)seed,
              step, what, how, cuseam_last_error());
}

/* Returns whether the call took effect. */
static bool compare(cuseam_status wanted, cuseam_status got, const char *call) {
    if (got != wanted || (got != CUSEAM_OK && !*cuseam_last_error())) {
        char how[128];
        snprintf(how, sizeof how, "gave %s, not %s", cuseam_status_name(got), cuseam_status_name(wanted));
        fail(call, how);
    }
    refusals += got != CUSEAM_OK;
    return got == CUSEAM_OK;
}

static uint64_t pick_below(uint64_t bound) {
    return random_below(&random_state, bound);
}

static bool rarely(void) {
    return pick_below(10) == 0;
}

/* Handles */

/* A destroyed handle's bits may have been given out again, and then name the newer one. */
static handle *pick(handle *slots) {
    handle *slot = &slots[pick_below(SLOTS)];
    for (int i = 0; i < SLOTS; i++)
        if (slots[i].live && slots[i].bits == slot->bits) return &slots[i];
    return slot;
}

static cuseam_status status_of_use(const handle *slot) {
    return slot->live ? CUSEAM_OK : CUSEAM_ERROR_INVALID_HANDLE;
}

/* Null is the default stream, and destroying null does nothing. */
static cuseam_status status_or_null(const handle *slot) {
    return slot->bits ? status_of_use(slot) : CUSEAM_OK;
}

/* A live stream that follows all work so far. */
static OpaqueCUstream next_stream(void) {
    const handle *slot = pick(model.streams);
    const OpaqueCUstream stream = slot->live ? slot->stream : CUSEAM_DEFAULT_STREAM;
    if (!TEST_SAME(stream, model.last_stream)) {
        EXPECT_OK(cuseam_event_record(device, model.ordering_event, model.last_stream));
        EXPECT_OK(cuseam_event_wait_async(device, model.ordering_event, stream));
    }
    return model.last_stream = stream;
}

static void finish(void) {
    EXPECT_OK(cuseam_stream_sync(device, model.last_stream));
    CHECK(model.calls_run == model.calls_queued);
}

static void create_or_destroy_stream(void) {
    handle *slot = pick(model.streams);
    if (!slot->live && !rarely()) {
        slot->live = EXPECT_OK(cuseam_stream_create(device, NULL, &slot->stream));
        return;
    }
    const bool was_last = slot->live && TEST_SAME(slot->stream, model.last_stream);
    if (was_last) EXPECT_OK(cuseam_event_record(device, model.ordering_event, slot->stream));
    EXPECT_STATUS(status_or_null(slot), cuseam_stream_destroy(device, slot->stream));
    slot->live = false;
    if (!was_last) return;
    model.last_stream = CUSEAM_DEFAULT_STREAM;
    EXPECT_OK(cuseam_event_wait_async(device, model.ordering_event, model.last_stream));
}

static void create_or_destroy_event(void) {
    handle *slot = pick(model.events);
    if (!slot->live && !rarely()) {
        slot->live = EXPECT_OK(cuseam_event_create(device, NULL, &slot->event));
        return;
    }
    EXPECT_STATUS(status_or_null(slot), cuseam_event_destroy(device, slot->event));
    slot->live = false;
}

static void create_or_destroy_timeline(void) {
    handle *slot = pick(model.timelines);
    if (!slot->live && !rarely()) {
        slot->live = EXPECT_OK(cuseam_timeline_create(device, &slot->timeline));
        slot->value = 0;
        return;
    }
    EXPECT_STATUS(status_or_null(slot),
                  pick_below(2) ? cuseam_timeline_destroy(device, slot->timeline)
                                : cuseam_timeline_destroy_async(device, slot->timeline, next_stream()));
    slot->live = false;
}

static void use_any_stream(void) {
    const handle *slot = pick(model.streams);
    bool done;
    if (EXPECT_STATUS(status_or_null(slot), cuseam_stream_sync(device, slot->stream)) &&
        EXPECT_OK(cuseam_stream_query(device, slot->stream, &done)))
        CHECK(done);
}

static void use_event(void) {
    const handle *slot = pick(model.events);
    bool done;
    EXPECT_STATUS(status_of_use(slot), cuseam_event_record(device, slot->event, next_stream()));
    if (pick_below(2) || !EXPECT_STATUS(status_of_use(slot), cuseam_event_sync(device, slot->event))) return;
    EXPECT_OK(cuseam_event_query(device, slot->event, &done));
    CHECK(done && model.calls_run == model.calls_queued);
}

static void use_timeline(void) {
    handle *slot = pick(model.timelines);
    const cuseam_status wanted = status_of_use(slot);
    uint64_t value;
    slot->value += 1 + pick_below(3);
    EXPECT_STATUS(wanted, cuseam_timeline_signal_async(device, slot->timeline, slot->value, next_stream()));
    EXPECT_STATUS(wanted, cuseam_timeline_wait_async(device, slot->timeline, slot->value, next_stream()));
    if (!slot->live || pick_below(3)) return;
    finish();
    EXPECT_OK(cuseam_timeline_value(device, slot->timeline, &value));
    CHECK(value == slot->value);
    EXPECT_STATUS(CUSEAM_ERROR_TIMEOUT, cuseam_timeline_wait(device, slot->timeline, value + 1, 0));
    EXPECT_STATUS(CUSEAM_ERROR_INVALID_ARGUMENT, cuseam_timeline_signal(device, slot->timeline, value - 1));
    EXPECT_OK(cuseam_timeline_signal(device, slot->timeline, ++slot->value));
}

static void trim(void) {
    if (rarely()) EXPECT_OK(cuseam_device_trim(device));
}

static void queue_call(void) {
    model.calls_queued +=
        EXPECT_OK(cuseam_stream_call(device, test_count_call, &model.calls_run, next_stream()));
}

/* Memory */

typedef struct span {
    OpaqueCUdeviceptr at;
    unsigned char *bytes; /* the model's */
    uint64_t room;        /* up to the buffer's end */
} span;

static buffer *live_buffer(void) {
    const uint64_t first = pick_below(SLOTS);
    for (uint64_t i = 0; i < SLOTS; i++)
        if (model.buffers[(first + i) % SLOTS].held) return &model.buffers[(first + i) % SLOTS];
    return NULL;
}

static span span_of(const buffer *memory, uint64_t offset) {
    return (span){cuseam_ptr_add(memory->base, (int64_t)offset), memory->held->bytes + offset,
                  memory->size - offset};
}

static span random_span(const buffer *memory) {
    return span_of(memory, pick_below(memory->size));
}

/* Often up to the very end, and now and then past it. */
static uint64_t random_size_for(uint64_t room) {
    if (rarely()) return pick_below(2) ? room + 1 : UINT64_MAX - pick_below(MOST_BYTES);
    return rarely() ? room : pick_below(room + 1);
}

static cuseam_status ok_if(bool is_valid) {
    return is_valid ? CUSEAM_OK : CUSEAM_ERROR_INVALID_ARGUMENT;
}

static void upload_to(span to, uint64_t size) {
    unsigned char bytes[MOST_BYTES];
    test_pattern_fill(bytes, size <= to.room ? size : 0, (uint32_t)pick_below(UINT32_MAX));
    if (EXPECT_STATUS(ok_if(size <= to.room), cuseam_upload(device, to.at, bytes, size, next_stream())))
        memcpy(to.bytes, bytes, size);
}

static void download_from(span from, uint64_t size) {
    unsigned char bytes[MOST_BYTES];
    if (!EXPECT_STATUS(ok_if(size <= from.room),
                       cuseam_download(device, bytes, from.at, size, next_stream())))
        return;
    finish();
    CHECK(memcmp(bytes, from.bytes, size) == 0);
}

static cuseam_status allocate(buffer *slot) {
    switch (slot->kind) {
    case CUSEAM_MEMORY_PINNED: return cuseam_alloc_pinned(device, slot->size, &slot->base, NULL);
    case CUSEAM_MEMORY_MANAGED: return cuseam_alloc_managed(device, slot->size, &slot->base, NULL);
    case CUSEAM_MEMORY_STREAM_ORDERED:
        return cuseam_alloc_async(device, slot->size, next_stream(), &slot->base);
    case CUSEAM_MEMORY_EXPORTABLE:
        return cuseam_alloc_exportable(device, slot->size, CUSEAM_LOCATION_DEVICE, &slot->base);
    default: return cuseam_alloc(device, slot->size, &slot->base);
    }
}

static void create_buffer(buffer *slot) {
    static const cuseam_memory_kind kinds[] = {CUSEAM_MEMORY_DEVICE, CUSEAM_MEMORY_PINNED,
                                               CUSEAM_MEMORY_MANAGED, CUSEAM_MEMORY_STREAM_ORDERED,
                                               CUSEAM_MEMORY_EXPORTABLE};
    slot->kind = kinds[pick_below(SEAM_LENGTH(kinds))];
    slot->size = rarely() ? 0 : 1 + pick_below(MOST_BYTES);
    if (!EXPECT_STATUS(ok_if(slot->size > 0), allocate(slot))) {
        CHECK(CUSEAM_IS_NULL(slot->base));
        return;
    }
    for (slot->held = model.pool; slot->held->owners; slot->held++) continue;
    slot->held->owners = 1;
    upload_to(span_of(slot, 0), slot->size);
}

static void import_buffer(buffer *slot, const buffer *source) {
    cuseam_exported_memory exported = {.struct_size = sizeof exported};
    if (!EXPECT_STATUS(ok_if(source->kind == CUSEAM_MEMORY_EXPORTABLE),
                       cuseam_memory_export(device, source->base, &exported)))
        return;
    *slot = *source;
    slot->kind = CUSEAM_MEMORY_IMPORTED;
    slot->held->owners++;
    EXPECT_OK(cuseam_memory_import(device, &exported, &slot->base));
    CHECK(cuseam_os_handle_close(&exported.handle));
}

static void free_buffer(buffer *slot) {
    cuseam_memory_info info = {.struct_size = sizeof info};
    const bool pooled = slot->kind == CUSEAM_MEMORY_STREAM_ORDERED;
    if (slot->size > 1)
        EXPECT_STATUS(CUSEAM_ERROR_INVALID_HANDLE, cuseam_free(device, cuseam_ptr_add(slot->base, 1)));
    if (pick_below(2) || !EXPECT_STATUS(ok_if(slot->kind != CUSEAM_MEMORY_REGISTERED),
                                        cuseam_free_async(device, slot->base, next_stream())))
        EXPECT_OK(cuseam_free(device, slot->base));
    slot->held->owners--;
    slot->held = NULL;
    EXPECT_STATUS(CUSEAM_ERROR_INVALID_HANDLE, cuseam_free(device, slot->base));
    EXPECT_STATUS(CUSEAM_ERROR_INVALID_HANDLE, cuseam_memory_get_info(device, slot->base, &info));
    /* Until its stream gets to the free, a pool's memory looks like another library's. */
    if (!pooled)
        EXPECT_STATUS(CUSEAM_ERROR_INVALID_HANDLE,
                      cuseam_fill(device, slot->base, 0, 1, 1, model.last_stream));
}

static void create_or_free_buffer(void) {
    buffer *slot = &model.buffers[pick_below(SLOTS)];
    const buffer *source = live_buffer();
    if (slot->held)
        free_buffer(slot);
    else if (source && pick_below(3) == 0)
        import_buffer(slot, source);
    else
        create_buffer(slot);
}

static void describe(const buffer *memory) {
    cuseam_memory_info info = {.struct_size = sizeof info};
    EXPECT_OK(cuseam_memory_get_info(device, random_span(memory).at, &info));
    CHECK(TEST_SAME(info.base, memory->base) && info.size == memory->size && info.kind == memory->kind);
}

static void upload(const buffer *memory) {
    const span to = random_span(memory);
    upload_to(to, random_size_for(to.room));
}

static void download(const buffer *memory) {
    const span from = random_span(memory);
    download_from(from, random_size_for(from.room));
}

static void fill(const buffer *memory) {
    const uint32_t width = 1U << pick_below(3), value = (uint32_t)pick_below(UINT64_C(1) << 8 * width);
    const uint64_t mask = rarely() ? UINT64_MAX : ~(uint64_t)(width - 1),
                   offset = pick_below(memory->size) & mask;
    const span to = span_of(memory, offset);
    const uint64_t size = random_size_for(to.room) & mask;
    if (size && EXPECT_STATUS(ok_if(size <= to.room && (offset | size) % width == 0),
                              cuseam_fill(device, to.at, value, width, size, next_stream())))
        for (uint64_t i = 0; i < size; i += width) memcpy(to.bytes + i, &value, width);
}

/* Two mappings of the same memory overlap in a way that no address shows, so the model avoids them. */
static void copy(const buffer *memory) {
    const buffer *source = live_buffer();
    if (source != memory && source->held == memory->held) return;
    const span to = random_span(memory), from = random_span(source);
    const uint64_t room = to.room < from.room ? to.room : from.room, size = random_size_for(room);
    const uint64_t apart = to.room > from.room ? to.room - from.room : from.room - to.room;
    if (EXPECT_STATUS(ok_if(size <= room && (source != memory || size <= apart)),
                      cuseam_copy(device, to.at, from.at, size, next_stream())))
        memcpy(to.bytes, from.bytes, size);
}

static void batch(const buffer *memory) {
    cuseam_copy_range ranges[MOST_RANGES];
    contents after = *memory->held;
    const uint64_t wanted = pick_below(MOST_RANGES + 1);
    uint64_t count = 0;
    bool all_fit = true;
    for (uint64_t offset = 0; count < wanted && offset < memory->size; count++) {
        const buffer *source = live_buffer();
        if (source->held == memory->held) break;
        const span to = span_of(memory, offset), from = random_span(source);
        const uint64_t room = to.room < from.room ? to.room : from.room;
        const uint64_t size = pick_below(40) ? pick_below(room / 2 + 1) : room + 1;
        ranges[count] = (cuseam_copy_range){to.at, from.at, size};
        all_fit = all_fit && size <= room;
        if (all_fit) memcpy(after.bytes + offset, from.bytes, size);
        offset += size + pick_below(8);
    }
    if (EXPECT_STATUS(ok_if(all_fit), cuseam_copy_batch(device, ranges, count, next_stream())))
        *memory->held = after;
}

/* Directly, or as a graph that runs up to twice. */
static void launch(const buffer *memory) {
    const uint32_t count = (uint32_t)pick_below(memory->size / 4 + 1), factor = (uint32_t)pick_below(99),
                   addend = 1;
    if (CUSEAM_IS_NULL(model.affine)) return;
    const OpaqueCUstream stream = next_stream();
    const bool captured = !CUSEAM_IS_NULL(stream) && pick_below(3) == 0;
    uint64_t times = captured ? pick_below(3) : 1;
    if (captured) EXPECT_OK(cuseam_capture_begin(device, stream));
    const bool launched = EXPECT_STATUS(
        ok_if(count > 0), test_launch_affine(model.affine, memory->base, count, factor, addend, stream));
    if (captured) {
        OpaqueCUgraphExec graph;
        EXPECT_STATUS(CUSEAM_ERROR_INVALID_STATE, cuseam_stream_sync(device, stream));
        EXPECT_OK(cuseam_capture_end(device, stream, &graph));
        for (uint64_t i = 0; i < times; i++) EXPECT_OK(cuseam_graph_launch(device, graph, stream));
        EXPECT_OK(pick_below(2) ? cuseam_graph_destroy(device, graph)
                                : cuseam_graph_destroy_async(device, graph, stream));
        EXPECT_STATUS(CUSEAM_ERROR_INVALID_HANDLE, cuseam_graph_launch(device, graph, stream));
    }
    for (; launched && times; times--) {
        for (size_t i = 0; i < count; i++) {
            uint32_t word;
            memcpy(&word, memory->held->bytes + i * sizeof word, sizeof word);
            word = word * factor + addend;
            memcpy(memory->held->bytes + i * sizeof word, &word, sizeof word);
        }
    }
}

/* Sequences */

static void take_step(void) {
    static void (*const on_handles[])(void) = {create_or_free_buffer,
                                               create_or_free_buffer,
                                               create_or_destroy_stream,
                                               create_or_destroy_event,
                                               create_or_destroy_timeline,
                                               use_any_stream,
                                               use_event,
                                               use_timeline,
                                               queue_call,
                                               trim};
    static void (*const on_bytes[])(const buffer *) = {describe, upload, download, fill, copy, batch, launch};
    const buffer *memory = live_buffer();
    if (memory && pick_below(3))
        on_bytes[pick_below(SEAM_LENGTH(on_bytes))](memory);
    else
        on_handles[pick_below(SEAM_LENGTH(on_handles))]();
}

/* Ends with a close that finds handles of every kind, and work still queued. */
static void run_sequence(void) {
    memset(&model, 0, sizeof model);
    random_state = seed;
    OK(cuseam_device_open(instance, test_selector(), &device));
    model.ordering_event = test_new_event(CUSEAM_EVENT_NO_TIMING);
    if (test_support(CUSEAM_FEATURE_KERNELS))
        model.affine = test_function(test_load_kernels(), "test_affine");
    for (step = 0; step < STEPS; step++) take_step();
    for (const buffer *memory = model.buffers; memory < model.buffers + SLOTS; memory++)
        if (memory->held) download_from(span_of(memory, 0), memory->size);
    for (; step < STEPS + 20; step++) take_step();
    EXPECT_OK(cuseam_device_close(device));
    CHECK(model.calls_run == model.calls_queued);
    char violation[256];
    if (test_fake() && test_fake()->take_violations(violation)) fail("the driver saw this:", violation);
}

static uint64_t number_from(const char *variable, uint64_t otherwise) {
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

Test(model, agrees_with_the_device_on_every_status_and_byte, .init = test_open, .fini = test_close,
     .timeout = TEST_TIMEOUT) {
    const uint64_t first = number_from("CUSEAM_MODEL_SEED", 1), runs = number_from("CUSEAM_MODEL_RUNS", 10);
    for (seed = first; seed - first < runs; seed++) run_sequence();
    cr_assert(refusals > runs * STEPS / 20, "too few calls were bad ones");
}
