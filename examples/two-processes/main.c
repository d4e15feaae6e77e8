/* One process writes 4K frames into shared memory and a second one checks every word of each. One timeline
   orders their streams: 2n + 1 means that frame n is written, and 2n + 2 that it has been read. */
#include "second_process.h"

enum { WORDS = 3840 * 2160, SIZE = 4 * WORDS, SHIFTS = 4099 };

static const char name[] = "two-processes";

/* Frame n is this pattern from word n % SHIFTS on, so that a stale or misplaced word shows. */
static uint32_t pattern[WORDS + SHIFTS];

static cuseam_status produce(cuseam_device *device, OpaqueCUstream stream, cuseam_channel *channel,
                             uint64_t frames) {
    OpaqueCUdeviceptr source;
    CUSEAM_TRY(cuseam_alloc(device, sizeof pattern, &source));
    CUSEAM_TRY(cuseam_upload(device, source, pattern, sizeof pattern, stream));

    cuseam_message shared = {.struct_size = sizeof shared, .tag_size = sizeof frames};
    memcpy(shared.tag, &frames, sizeof frames);
    CUSEAM_TRY(cuseam_alloc_exportable(device, SIZE, CUSEAM_LOCATION_DEVICE, &shared.memory));
    CUSEAM_TRY(cuseam_timeline_create(device, &shared.timeline));
    CUSEAM_TRY(cuseam_channel_send(device, channel, &shared, EXAMPLE_PATIENCE));

    for (uint64_t n = 0; n < frames; n++) {
        CUSEAM_TRY(cuseam_copy(device, shared.memory, cuseam_ptr_add(source, 4 * (int64_t)(n % SHIFTS)), SIZE,
                               stream));
        CUSEAM_TRY(cuseam_timeline_signal_async(device, shared.timeline, 2 * n + 1, stream));
        CUSEAM_TRY(cuseam_timeline_wait_async(device, shared.timeline, 2 * n + 2, stream));
        /* The CPU has no need to wait, except to keep the queue short. */
        if (n % 64 == 63) CUSEAM_TRY(cuseam_stream_sync(device, stream));
    }
    return cuseam_stream_sync(device, stream);
}

static cuseam_status consume(cuseam_device *device, OpaqueCUstream stream, const char *address, bool *right) {
    cuseam_message shared;
    OpaqueCUdeviceptr pinned;
    void *copy;
    uint64_t frames;
    CUSEAM_TRY(cuseam_alloc_pinned(device, SIZE, &pinned, &copy));
    CUSEAM_TRY(example_receive_first(device, address, &shared));
    memcpy(&frames, shared.tag, sizeof frames);

    const double began = example_milliseconds();
    for (uint64_t n = 0; n < frames; n++) {
        CUSEAM_TRY(cuseam_timeline_wait_async(device, shared.timeline, 2 * n + 1, stream));
        CUSEAM_TRY(cuseam_download(device, copy, shared.memory, SIZE, stream));
        CUSEAM_TRY(cuseam_timeline_signal_async(device, shared.timeline, 2 * n + 2, stream));
        CUSEAM_TRY(
            cuseam_stream_sync(device, stream)); /* fails if the producer died before the frame's end */
        *right = memcmp(copy, pattern + n % SHIFTS, SIZE) == 0;
        if (*right) continue;
        (void)fprintf(stderr, "%s: frame %llu has a wrong word\n", name, (unsigned long long)n);
        return CUSEAM_OK;
    }
    cuseam_device_info info = {.struct_size = sizeof info};
    CUSEAM_TRY(cuseam_device_get_info(device, &info));
    printf("%llu frames of 3840x2160 on %s (%s): 0 wrong words, %.2f ms a frame with the check\n",
           (unsigned long long)frames, info.selector, info.name,
           (example_milliseconds() - began) / (double)frames);
    return CUSEAM_OK;
}

typedef struct options {
    const char *selector, *address; /* only the second process is given an address */
    uint64_t frames;
} options;

static bool parse(int argc, char **argv, options *parsed) {
    for (int i = 1; i + 1 < argc; i += 2) {
        char *end = NULL;
        if (strcmp(argv[i], "--device") == 0)
            parsed->selector = argv[i + 1];
        else if (strcmp(argv[i], "--connect") == 0)
            parsed->address = argv[i + 1];
        else if (strcmp(argv[i], "--frames") == 0)
            parsed->frames = strtoull(argv[i + 1], &end, 10);
        else
            return false;
        if (end && *end) return false;
    }
    return argc % 2 == 1 && parsed->frames >= 1 && parsed->frames <= CUSEAM_MAX_TIMELINE_VALUE / 2;
}

static cuseam_status run(const options *given, cuseam_instance **instance, example_process *second,
                         bool *right) {
    cuseam_device *device;
    cuseam_channel *channel;
    OpaqueCUstream stream;
    CUSEAM_TRY(cuseam_instance_create(NULL, instance));
    CUSEAM_TRY(cuseam_device_open(*instance, given->selector, &device));
    CUSEAM_TRY(cuseam_stream_create(device, NULL, &stream));
    if (given->address) return consume(device, stream, given->address, right);
    CUSEAM_TRY(example_start_second(device, name, NULL, NULL, second, &channel));
    return produce(device, stream, channel, given->frames);
}

int main(int argc, char **argv) {
    options given = {.selector = "any", .frames = 100};
    if (!parse(argc, argv, &given)) {
        (void)fprintf(stderr, "usage: %s [--device SELECTOR] [--frames N], with N at least 1\n", name);
        return 2;
    }
    for (uint32_t i = 0; i < WORDS + SHIFTS; i++) pattern[i] = (i + 1) * 2654435761U;

    cuseam_instance *instance;
    example_process second = 0;
    bool right = true;
    const cuseam_status status = run(&given, &instance, &second, &right);
    return example_finish(name, status, instance, second) || !right;
}
