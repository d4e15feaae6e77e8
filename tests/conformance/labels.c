/* Labels in messages. */
#include "work.h"

TestSuite(labels, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

static cuseam_status overrun(OpaqueCUdeviceptr memory) {
    return cuseam_fill(device, cuseam_ptr_add(memory, 8), 0, 1, 4096, CUSEAM_DEFAULT_STREAM);
}

Test(labels, of_memory_stay_text_and_go_with_their_allocation) {
    OpaqueCUdeviceptr memory;
    cuseam_exported_memory exported = {.struct_size = sizeof exported};
    char label[CUSEAM_MAX_LABEL_SIZE + 2] = "100%s größe";
    OK(cuseam_alloc_pinned(device, 4096, &memory, NULL));
    OK(cuseam_memory_set_label(device, memory, label));
    memset(label, 'x', sizeof label - 1);
    FAILS(CUSEAM_ERROR_LIMIT, "CUSEAM_MAX_LABEL_SIZE", cuseam_memory_set_label(device, memory, label));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "first byte",
          cuseam_memory_set_label(device, cuseam_ptr_add(memory, 1), "a"));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "(memory \"100%s größe\")", overrun(memory));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "größe", cuseam_memory_export(device, memory, &exported));
    OK(cuseam_memory_set_label(device, memory, label + 1));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, label + 1, overrun(memory));

    /* The same block is used again. */
    OK(cuseam_free(device, memory));
    OK(cuseam_alloc_pinned(device, 4096, &memory, NULL));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "past the end", overrun(memory));
    cr_assert_null(strstr(cuseam_last_error(), "(memory"));
}

Test(labels, of_a_stream_name_it_when_its_work_is_lost) {
    test_require(CUSEAM_FEATURE_TIMELINES);
    const OpaqueCUstream stream = test_new_stream();
    cuseam_timeline *timeline = test_new_timeline();
    OK(cuseam_stream_set_label(device, stream, "decoder"));
    OK(cuseam_stream_set_label(device, CUSEAM_DEFAULT_STREAM, NULL));
    OK(cuseam_timeline_wait_async(device, timeline, 1, stream));
    OK(cuseam_timeline_destroy_async(device, timeline, stream));
    FAILS(CUSEAM_ERROR_PEER_LOST, "(stream \"decoder\")", cuseam_stream_sync(device, stream));
}
