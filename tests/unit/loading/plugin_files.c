/* Plugin folders with bad files in them, and search paths that lead to the working directory. */
#include "posix.h"
#include "support.h"

#include "base/message.h"
#include "base/os/file.h"
#include "base/text.h"

#include <elf.h>
#include <sys/stat.h>

static char folder[] = "/tmp/cuseam-plugins-XXXXXX";
static char *plugin; /* the bytes of a good one, named "toy" */
static size_t plugin_size;

/* Each test works in a folder of its own. */
static void enter_folder(void) {
    const char *path = test_build_path("lib/marked/marked.so");
    cr_assert(seam_file_read(path, 1 << 24, &plugin, &plugin_size) == CUSEAM_OK);
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    test_set_environment("CUSEAM_PLUGIN_PATH", NULL);
}

static void leave_folder(void) {
    test_close();
    free(plugin);
    cr_assert(test_remove_folder(folder) == 0);
}

TestSuite(plugin_files, .init = enter_folder, .fini = leave_folder, .timeout = TEST_TIMEOUT);

static void write_plugin_with_byte(const char *name, size_t offset, char value) {
    const char right = plugin[offset];
    plugin[offset] = value;
    test_write_file(name, plugin, plugin_size);
    plugin[offset] = right;
}

static unsigned warnings;

static void count_warning(cuseam_log_level level, const char *message, void *user) {
    (void)message, (void)user;
    warnings += level == CUSEAM_LOG_WARNING;
}

/* Returns how many files were tried. */
static size_t search(const char *path) {
    const cuseam_instance_options options = {
        .struct_size = sizeof options, .plugin_path = path, .log = count_warning};
    size_t count;
    OK(cuseam_instance_destroy(instance));
    OK(cuseam_instance_create(&options, &instance));
    OK(cuseam_instance_plugin_count(instance, &count));
    return count;
}

static cuseam_plugin_info report_on(const char *name) {
    cuseam_plugin_info info = {.struct_size = sizeof info, .path = ""};
    for (size_t i = 0; !seam_ends_with(info.path, name); i++)
        OK(cuseam_instance_plugin_info(instance, i, &info));
    return info;
}

static void expect_rejected(const char *name, const char *cause) {
    const cuseam_plugin_info info = report_on(name);
    cr_expect(info.status == CUSEAM_ERROR_NO_PLUGIN && info.device_count == 0 && strstr(info.reason, name) &&
                  strstr(info.reason, cause),
              "%s has %s \"%s\"", name, cuseam_status_name(info.status), info.reason);
}

Test(plugin_files, that_are_bad_are_each_reported_and_the_good_one_loads) {
    static const char *const causes[][2] = {{"cuseam-empty.so", "is empty"},
                                            {"cuseam-script.so", "not a shared library"},
                                            {"cuseam-windows.so", "not a shared library"},
                                            {"cuseam-32-bit.so", "architecture"},
                                            {"cuseam-sparc.so", "architecture"},
                                            {"cuseam-object.so", "ET_DYN"},
                                            {"cuseam-library.so", "does not export cuseam_plugin_entry"},
                                            {"cuseam-fifo.so", "not a regular file"},
                                            {"cuseam-folder.so", "not a regular file"},
                                            {"cuseam-dangling.so", "No such file"},
                                            {"cuseam-loop.so", "symbolic links"},
                                            {"cuseam-%s%n.so", "is empty"},
                                            {"libmisnamed.so", "a plugin is named cuseam-NAME.so"}};
    test_write_file("cuseam-empty.so", "", 0);
    test_write_file("cuseam-script.so", "INPUT(libc.so)\n", 15);
    write_plugin_with_byte("cuseam-windows.so", 0, 'M');
    write_plugin_with_byte("cuseam-32-bit.so", EI_CLASS, ELFCLASS32);
    write_plugin_with_byte("cuseam-sparc.so", offsetof(Elf64_Ehdr, e_machine), EM_SPARCV9);
    write_plugin_with_byte("cuseam-object.so", offsetof(Elf64_Ehdr, e_type), ET_REL);
    cr_assert(symlink(test_build_path(TEST_FAKE_NVRTC), "cuseam-library.so") == 0);
    cr_assert(mkfifo("cuseam-fifo.so", 0600) == 0 && mkdir("cuseam-folder.so", 0700) == 0);
    cr_assert(symlink("nowhere", "cuseam-dangling.so") == 0 &&
              symlink("cuseam-loop.so", "cuseam-loop.so") == 0);
    test_write_file("cuseam-%s%n.so", "", 0);
    test_write_file("libmisnamed.so", plugin, plugin_size);
    test_write_file("notes.txt", "", 0);
    test_write_file("cuseam-toy.so", plugin, plugin_size);

    cr_assert_eq(search(folder), SEAM_LENGTH(causes) + 1);
    cr_assert_eq(warnings, SEAM_LENGTH(causes));
    for (size_t i = 0; i < SEAM_LENGTH(causes); i++) expect_rejected(causes[i][0], causes[i][1]);
    OK(cuseam_device_open(instance, "toy", &device));
    FAILS(CUSEAM_ERROR_NO_PLUGIN, "cuseam-empty.so is empty", cuseam_device_open(instance, "empty", &device));
}

/* Beyond this a file has only what the loader never reads. */
static size_t loaded_size(void) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)plugin;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(plugin + header->e_phoff);
    size_t end = 0;
    for (const Elf64_Phdr *each = segments; each < segments + header->e_phnum; each++)
        if (each->p_offset + each->p_filesz > end) end = each->p_offset + each->p_filesz;
    return end;
}

Test(plugin_files, that_are_cut_short_anywhere_never_reach_the_loader) {
    const size_t end = loaded_size();
    size_t count = 0;
    char name[64];
    for (size_t size = end - 1; size >= SELFMAG; size -= size / 32 + 1, count++) {
        snprintf(name, sizeof name, "cuseam-cut%zu.so", count);
        test_write_file(name, plugin, size);
    }
    cr_assert(count > 100 && search(folder) == count && !getenv("MARKED_PLUGIN_RAN"));
    while (count--) {
        snprintf(name, sizeof name, "cuseam-cut%zu.so", count);
        expect_rejected(name, "is truncated");
    }
}

Test(plugin_files, with_a_flawed_table_are_reported) {
    static const char *const causes[][2] = {{"table", "gave no table"},
                                            {"slot", "lacks a required slot"},
                                            {"name=", "no name that a selector could spell"},
                                            {"name=host", "no name that a selector could spell"},
                                            {"name=Toy:0", "no name that a selector could spell"}};
    test_write_file("cuseam-toy.so", plugin, plugin_size);
    for (size_t i = 0; i < SEAM_LENGTH(causes); i++) {
        test_set_environment("MARKED_PLUGIN_FLAW", causes[i][0]);
        search(folder);
        expect_rejected("cuseam-toy.so", causes[i][1]);
    }
    test_set_environment("MARKED_PLUGIN_FLAW", "backend");
    search(folder);
    cr_assert_eq(report_on("cuseam-toy.so").status, CUSEAM_ERROR_UNSUPPORTED);
    OK(cuseam_device_open(instance, "any", &device));
}

Test(plugin_files, in_the_working_directory_are_never_loaded) {
    const char *const paths[] = {
        NULL, "", ":", "::/nowhere:", ".", "./", "cuseam", "cuseam-toy.so", "./cuseam-toy.so", "/nowhere:."};
    cr_assert(mkdir("cuseam", 0700) == 0);
    test_write_file("cuseam-toy.so", plugin, plugin_size);
    test_write_file("cuseam/cuseam-toy.so", plugin, plugin_size);
    for (size_t i = 0; i < SEAM_LENGTH(paths); i++) {
        test_set_environment("CUSEAM_PLUGIN_PATH", paths[i]);
        search(NULL);
        test_set_environment("CUSEAM_PLUGIN_PATH", NULL);
        search(paths[i]);
        cr_assert(!getenv("MARKED_PLUGIN_RAN"), "\"%s\" led to the working directory", paths[i]);
    }
    expect_rejected(".", "is a relative path");
    search(folder);
    cr_assert(getenv("MARKED_PLUGIN_RAN"));
}

Test(plugin_files, that_are_misnamed_are_loaded_only_when_the_path_names_the_file) {
    char *path = seam_format("%s/libtoy.so", folder);
    test_write_file(path, plugin, plugin_size);
    cr_assert(search(folder) == 1 && !getenv("MARKED_PLUGIN_RAN"));
    FAILS(CUSEAM_ERROR_NO_PLUGIN, "libtoy.so was not loaded",
          cuseam_device_open(instance, "00112233-4455-6677-8899-aabbccddeeff", &device));
    search(path);
    free(path);
    OK(cuseam_device_open(instance, "toy", &device));
}

Test(plugin_files, of_one_name_give_way_to_the_first_in_the_path) {
    size_t devices, devices_of_one;
    cr_assert(mkdir("a", 0700) == 0 && mkdir("b", 0700) == 0 && symlink("b", "link") == 0);
    test_write_file("a/cuseam-toy.so", plugin, plugin_size);
    test_write_file("b/cuseam-toy.so", plugin, plugin_size);
    char *path = seam_format("%s/b:%s/a:%s/link:%s/b/", folder, folder, folder, folder);
    cr_assert_eq(search(path), 2);
    free(path);

    devices_of_one = report_on("b/cuseam-toy.so").device_count;
    expect_rejected("a/cuseam-toy.so", "b/cuseam-toy.so came first");
    OK(cuseam_instance_device_count(instance, &devices));
    cr_assert(devices_of_one > 0 && devices == devices_of_one + 1);
}
