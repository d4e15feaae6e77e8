/* Imports on the fake driver: who closes which descriptor, and semaphores without Vulkan. */
#include "open_handles.h"
#include "posix.h"
#include "support.h"

#include <pthread.h>
#include <stdatomic.h>

enum { PAGE = 4096 };

static cuseam_external_memory_desc desc = {.struct_size = sizeof desc, .allocation_size = PAGE};

static void open_with_shared_memory(void) {
    test_open_fake("13.0", "");
    OK(seam_shared_memory_create(PAGE, &desc.handle));
}

TestSuite(imports, .init = open_with_shared_memory, .fini = test_close, .timeout = TEST_TIMEOUT);

Test(imports, a_refusal_is_named_and_the_duplicate_closed_whatever_the_code) {
    const struct {
        int code;
        cuseam_status status;
        const char *text;
    } refusals[] = {{RESULT_INVALID_VALUE, CUSEAM_ERROR_INVALID_ARGUMENT, "is not memory"},
                    {RESULT_UNKNOWN, CUSEAM_ERROR_INVALID_ARGUMENT, "is not memory"},
                    {RESULT_INVALID_DEVICE, CUSEAM_ERROR_WRONG_DEVICE, "another GPU"},
                    {RESULT_NOT_SUPPORTED, CUSEAM_ERROR_UNSUPPORTED, "handle type"}};
    OpaqueCUexternalMemory memory;
    const unsigned before = test_open_handles();
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        test_fake()->fail("cuImportExternalMemory", 1, refusals[i].code, false);
        FAILS(refusals[i].status, refusals[i].text, cuseam_external_memory_import(device, &desc, &memory));
        cr_assert_eq(test_open_handles(), before);
    }
    OK(cuseam_external_memory_import(device, &desc, &memory));
    OK(cuseam_external_memory_destroy(device, memory));
    cr_assert_eq(test_open_handles(), before);
}

static atomic_uint importers, wrong_results;

static void *import_a_wrong_handle(void *unused) {
    OpaqueCUexternalMemory memory;
    for (int i = 0; i < 20000; i++)
        wrong_results +=
            cuseam_external_memory_import(device, &desc, &memory) != CUSEAM_ERROR_INVALID_ARGUMENT;
    importers--;
    return unused;
}

/* The driver closes these duplicates itself, while this thread takes free numbers for the very same file. */
Test(imports, a_failure_closes_no_descriptor_of_another_thread) {
    pthread_t threads[3];
    desc.handle = test_plain_handle();
    const unsigned before = test_open_handles();
    importers = 3;
    for (size_t i = 0; i < 3; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, import_a_wrong_handle, NULL), 0);
    while (importers) {
        cuseam_os_handle mine = cuseam_os_handle_duplicate(desc.handle);
        sched_yield();
        wrong_results += !cuseam_os_handle_close(&mine);
    }
    for (size_t i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    cr_assert_eq(wrong_results, 0);
    cr_assert_eq(test_open_handles(), before);
}

Test(imports, running_out_of_descriptors_is_reported_and_a_later_import_works) {
    OpaqueCUexternalMemory memory;
    test_limit_descriptors(0);
    const cuseam_status status = cuseam_external_memory_import(device, &desc, &memory);
    test_restore_descriptors();
    cr_assert(status != CUSEAM_OK && strstr(cuseam_last_error(), "duplicate"));
    OK(cuseam_external_memory_import(device, &desc, &memory));
}

Test(imports, direct3d_types_are_for_windows) {
    OpaqueCUexternalMemory memory;
    OpaqueCUexternalSemaphore semaphore;
    const cuseam_semaphore_desc fence = {sizeof fence, CUSEAM_SEMAPHORE_D3D12_FENCE, desc.handle, NULL};
    desc.type = CUSEAM_EXTERNAL_MEMORY_D3D12_HEAP;
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "Windows", cuseam_external_memory_import(device, &desc, &memory));
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "Windows", cuseam_semaphore_import(device, &fence, &semaphore));
}

static _Atomic uint64_t *new_semaphore(cuseam_semaphore_type type, OpaqueCUexternalSemaphore *semaphore) {
    cuseam_semaphore_desc source = {.struct_size = sizeof source, .type = type};
    void *word;
    OK(seam_shared_memory_create(PAGE, &source.handle));
    OK(seam_shared_memory_map(source.handle, PAGE, &word));
    OK(cuseam_semaphore_import(device, &source, semaphore));
    cr_assert(cuseam_os_handle_close(&source.handle));
    return word;
}

Test(imports, the_longest_lists_of_semaphores_are_waited_for_and_signalled) {
    enum { COUNT = CUSEAM_MAX_SEMAPHORE_COUNT };
    cuseam_semaphore_value list[COUNT];
    _Atomic uint64_t *words[COUNT];
    OpaqueCUstream stream;
    OK(cuseam_stream_create(device, NULL, &stream));
    for (size_t i = 0; i < COUNT; i++) {
        words[i] = new_semaphore(i ? CUSEAM_SEMAPHORE_TIMELINE : CUSEAM_SEMAPHORE_BINARY, &list[i].semaphore);
        list[i].value = i + 1;
        *words[i] = i + 1 < COUNT ? i + 1 : i;
    }
    OK(cuseam_semaphore_wait_async(device, list, COUNT, stream));
    for (size_t i = 0; i < COUNT; i++) list[i].value += 100;
    OK(cuseam_semaphore_signal_async(device, list, COUNT, stream));
    bool done;
    OK(cuseam_stream_query(device, stream, &done));
    *words[COUNT - 1] = COUNT;
    cr_assert_not(done);
    OK(cuseam_stream_sync(device, stream));
    for (size_t i = 0; i < COUNT; i++) cr_expect_eq(*words[i], i ? i + 101 : 1);
    OK(cuseam_semaphore_destroy(device, list[5].semaphore));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "semaphores[5]",
          cuseam_semaphore_wait_async(device, list, COUNT, stream));
}
