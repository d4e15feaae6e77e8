/* Memory that is registered or imported for reading only. */
#include "busy.h"
#include "concurrency.h"
#include "work.h"

#include <stdio.h>
#ifndef _WIN32
#include <sys/mman.h>
#endif

TestSuite(read_only, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

enum { SIZE = 1 << 16, SEED = 5 };

#define REFUSED(call) FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "read-only", call)

static void check_writes_are_refused(OpaqueCUdeviceptr memory, OpaqueCUdeviceptr other, void *host,
                                     OpaqueCUstream stream) {
    static const char bytes[64];
    const OpaqueCUdeviceptr inside = cuseam_ptr_add(memory, 100);
    REFUSED(cuseam_fill(device, inside, 0, 1, 1, stream));
    REFUSED(cuseam_upload(device, inside, bytes, 1, stream));
    REFUSED(cuseam_copy(device, inside, other, 1, stream));
    REFUSED(cuseam_upload_2d(device, inside, 32, bytes, 16, 8, 2, stream));
    REFUSED(cuseam_copy_2d(device, inside, 32, other, 16, 8, 2, stream));
    const cuseam_copy_range ranges[] = {{other, memory, 8}, {inside, other, 8}};
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "index 1: the destination",
          cuseam_copy_batch(device, ranges, 2, stream));
    REFUSED(cuseam_copy_batch(device, &ranges[1], 1, stream));
    OK(cuseam_fill(device, inside, 0, 1, 0, stream));
    if (!host) return;
    REFUSED(cuseam_download(device, (char *)host + 100, other, 1, stream));
    REFUSED(cuseam_download_2d(device, host, 32, other, 16, 8, 2, stream));
}

/* The memory holds the pattern of SEED. */
static void check_read_only(OpaqueCUdeviceptr memory) {
    const OpaqueCUdeviceptr other = test_alloc(SIZE);
    const OpaqueCUstream blocked = test_new_stream();
    cuseam_memory_info info = {.struct_size = sizeof info};
    OK(cuseam_memory_get_info(device, memory, &info));
    cr_assert_eq(info.flags, CUSEAM_MEMORY_FLAG_READ_ONLY);

    test_block_stream(blocked);
    check_writes_are_refused(memory, other, info.host, blocked);
    OK(cuseam_copy(device, other, memory, SIZE / 2, blocked));
    cuseam_copy_range pieces[64];
    for (int64_t i = 0, size = SIZE / 128; i < 64; i++)
        pieces[i] = (cuseam_copy_range){cuseam_ptr_add(other, (64 + i) * size),
                                        cuseam_ptr_add(memory, (64 + i) * size), (uint64_t)size};
    OK(cuseam_copy_batch(device, pieces, 64, blocked));
    test_unblock_stream();
    OK(cuseam_stream_sync(device, blocked));
    cr_assert(test_pattern_is_at(other, SIZE, SEED) && test_pattern_is_at(memory, SIZE, SEED));
    if (info.host) {
        OK(cuseam_fill(device, other, 0, 1, SIZE, CUSEAM_DEFAULT_STREAM));
        OK(cuseam_upload(device, other, info.host, SIZE, CUSEAM_DEFAULT_STREAM));
        cr_assert(test_pattern_is_at(other, SIZE, SEED));
    }
    OK(cuseam_free(device, memory));
}

static const void *map_weights(void) {
    static _Alignas(4096) char bytes[SIZE];
    test_pattern_fill(bytes, SIZE, SEED);
#ifdef _WIN32
    return bytes;
#else
    FILE *file = tmpfile();
    cr_assert(file && fwrite(bytes, 1, SIZE, file) == SIZE && fflush(file) == 0);
    const void *mapping = mmap(NULL, SIZE, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    cr_assert(mapping != MAP_FAILED && fclose(file) == 0);
    return mapping;
#endif
}

static cuseam_status register_weights(void *memory) {
    return cuseam_memory_register_read_only(device, map_weights(), SIZE, memory);
}

Test(read_only, registration_takes_a_mapped_file_and_refuses_every_write) {
    OpaqueCUdeviceptr memory;
    if (test_support(CUSEAM_FEATURE_READ_ONLY_REGISTRATION) == CUSEAM_SUPPORT_ABSENT)
        FAILS(CUSEAM_ERROR_UNSUPPORTED, "read_only_registration", register_weights(&memory));
    test_require(CUSEAM_FEATURE_READ_ONLY_REGISTRATION);
    test_in_second_thread(register_weights, &memory);
    check_read_only(memory);
}

/* To a second device, it is another library's memory. */
static void check_another_device_refuses_writes(OpaqueCUdeviceptr memory) {
    cuseam_device *other;
    OK(cuseam_device_open(instance, test_selector(), &other));
    /* HIP's query of an address does not tell another device that it is read-only. */
    if (test_device_info().vendor != CUSEAM_VENDOR_HIP)
        REFUSED(cuseam_fill(other, memory, 0, 1, 1, CUSEAM_DEFAULT_STREAM));
    OK(cuseam_device_close(other));
}

static void check_import(cuseam_location location) {
    cuseam_exported_memory exported = {.struct_size = sizeof exported, .flags = 7};
    OpaqueCUdeviceptr original, imported;
    OK(cuseam_alloc_exportable(device, SIZE, location, &original));
    OK(cuseam_memory_export(device, original, &exported));
    cr_assert_eq(exported.flags, 0);
    exported.flags = 2;
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "flags", cuseam_memory_import(device, &exported, &imported));
    exported.flags = CUSEAM_MEMORY_FLAG_READ_ONLY;
    if (test_support(CUSEAM_FEATURE_READ_ONLY_IMPORT) == CUSEAM_SUPPORT_ABSENT) {
        FAILS(CUSEAM_ERROR_UNSUPPORTED, "read_only_import",
              cuseam_memory_import(device, &exported, &imported));
    } else {
        OK(cuseam_memory_import(device, &exported, &imported));
        test_pattern_upload(original, SIZE, SEED);
        if (!test_is_on_host()) check_another_device_refuses_writes(imported);
        check_read_only(imported);
    }

    /* A program of release 1.0 has no such field. */
    exported.struct_size = offsetof(cuseam_exported_memory, flags);
    OK(cuseam_memory_import(device, &exported, &imported));
    test_write_word(imported, 9, CUSEAM_DEFAULT_STREAM);
    cr_assert_eq(test_read_word(original, CUSEAM_DEFAULT_STREAM), 9);
    cr_assert(cuseam_os_handle_close(&exported.handle));
}

Test(read_only, import_sees_the_owners_writes_and_refuses_its_own) {
    test_require(CUSEAM_FEATURE_EXPORTABLE_MEMORY);
    check_import(CUSEAM_LOCATION_DEVICE);
    if (test_support(CUSEAM_FEATURE_EXPORTABLE_HOST_MEMORY) != CUSEAM_SUPPORT_ABSENT)
        check_import(CUSEAM_LOCATION_HOST);
}
