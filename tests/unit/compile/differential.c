/* Random trees of headers, macros and conditions must give the PTX that NVRTC gives when it reads the files
   itself. CUSEAM_TEST_TREES sets how many are tried. */
#include "fixture.h"

#include <dlfcn.h>
#include <unistd.h>

TestSuite(differential, .init = enter_with_compiler, .fini = leave_folder, .timeout = 5 * TEST_TIMEOUT);

/* The last two are the include folders. */
static const char *const folders[] = {".", "a", "a/b", "inc1", "inc2"};
enum { HEADER_COUNT = 5, SOURCE_LEVEL = -1 };

static const char macros[] = "#define HAS(x) __has_include(x)\n"
                             "#define WRAPPED(x) (HAS(x) + 0)\n"
                             "#define ALIAS __has_include\n"
                             "#define NEVER(x) 0\n"
                             "#define NEVER_HAS_INCLUDE(x) 0\n"
                             "#define NOT(x) (!(x))\n"
                             "#define QUOTE(x) #x\n"
                             "#define TEXT(x) QUOTE(x)\n"
                             "#define ANGLED(x) <x>\n"
                             "#define NUMBERED(n) TEXT(h##n.h)\n";

static uint64_t random_state;
static unsigned next_mark;

static unsigned pick(size_t count) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((random_state >> 33) % count);
}

#define ONE_OF(...) (const char *[]){__VA_ARGS__}[pick(sizeof(const char *[]){__VA_ARGS__} / sizeof(char *))]

/* Appends `pattern` with `name` for each @. */
static void fill_in(seam_text *out, const char *pattern, const char *name) {
    for (; *pattern; pattern++)
        seam_text_append(out, *pattern == '@' ? name : pattern, *pattern == '@' ? strlen(name) : 1);
}

/* A number in the source's array, which shows that the preprocessor got here, and on which line. */
static void add_mark(seam_text *out) {
    seam_text_printf(out, "%u, __LINE__,\n", ++next_mark);
}

static void add_condition(seam_text *out, const char *name) {
    fill_in(out,
            ONE_OF("__has_include(\"@\")", "__has_include ( <@> )", "HAS(\"@\")", "HAS(<@>)",
                   "WRAPPED(\"@\")", "ALIAS(\"@\")", "NEVER(\"@\")", "NEVER(<@>)", "NEVER_HAS_INCLUDE(\"@\")",
                   "HAS(TEXT(@))", "NOT(__has_include(\"@\"))", "NOT(HAS(ANGLED(@)))", "__has_include(NAME)",
                   "HAS(NAME)", "TEST", "FROM_OPTION(\"@\")", "defined(__has_include)", "defined NAME",
                   "__has_include(/* \"x\" */ \\\n\"@\")"),
            name);
}

static void add_choice(seam_text *out, const char *name) {
    seam_text_printf(out, "%s", ONE_OF("#if ", "  #  if ", "%:if ", "#if 0\n#elif ", "/**/#if !"));
    add_condition(out, name);
    if (pick(2)) {
        seam_text_printf(out, "%s", ONE_OF(" && ", " || ", " + 1 == ", " != "));
        add_condition(out, ONE_OF("h0.h", "h3.h", "a/h1.h", "absent.h"));
    }
    seam_text_printf(out, "\n");
    add_mark(out);
    seam_text_printf(out, "#else\n");
    add_mark(out);
    seam_text_printf(out, "#endif\n");
}

static void add_include(seam_text *out, const char *name) {
    fill_in(out,
            ONE_OF("#if __has_include(\"@\")\n#include \"@\"\n#endif\n",
                   "#if HAS(<@>)\n#include <@>\n#endif\n", "#if HAS(\"@\")\n#include TEXT(@)\n#endif\n",
                   "#if HAS(<@>)\n#include ANGLED(@)\n#endif\n",
                   "#undef NEXT\n#define NEXT \"@\"\n#if __has_include(NEXT)\n#include NEXT\n#endif\n",
                   "#if 0\n#include \"@\"\n#endif\n", "/*\n#include \"@\"\n*/\n", "// \\\n#include \"@\"\n",
                   "sizeof R\"(\n#include \"@\"\n#if __has_include(\"@\")\n)\",\n"),
            name);
}

/* A header includes only those with higher numbers. */
static void add_body(seam_text *out, int level) {
    for (unsigned left = level == SOURCE_LEVEL ? 10 : 1 + pick(4); left > 0; left--) {
        const int number = (int)pick(HEADER_COUNT);
        char name[32];
        (void)snprintf(name, sizeof name, "%sh%d.h", ONE_OF("", "", "", "a/", "b/", "../"), number);
        const unsigned kind = pick(10);
        if (kind == 0) {
            fill_in(out,
                    ONE_OF("#undef NAME\n#define NAME \"@\"\n", "#undef NAME\n#define NAME <@>\n",
                           "#undef TEST\n#define TEST __has_include(\"@\")\n"),
                    name);
        } else if (kind < 4 || number <= level) {
            add_choice(out, name);
        } else if (kind == 4) {
            seam_text_printf(out, "#if HAS(NUMBERED(%d))\n#include NUMBERED(%d)\n#endif\n", number, number);
        } else {
            add_include(out, name);
        }
    }
    add_mark(out);
}

/* The macro stops a header that is found again from going round in a circle. */
static void add_include_next(seam_text *out, int level) {
    const unsigned guard = ++next_mark;
    seam_text_printf(out, "#if defined __has_include_next && !defined IN_%u\n#define IN_%u\n", guard, guard);
    seam_text_printf(out, "#if __has_include_next(<h%d.h>)\n#include_next <h%d.h>\n#endif\n#endif\n", level,
                     level);
}

static void write_header(const char *path, int level) {
    seam_text text = {0};
    const unsigned guard = pick(4);
    if (guard == 0) seam_text_printf(&text, "#pragma once\n");
    if (guard == 1) seam_text_printf(&text, "#ifndef GUARD_%u\n#define GUARD_%u\n", next_mark, next_mark);
    if (guard == 2) seam_text_printf(&text, "// no #pragma once here\n");
    add_body(&text, level);
    if (pick(3) == 0) add_include_next(&text, level);
    if (guard == 1) seam_text_printf(&text, "#endif\n");
    write_text(path, text.data);
    free(text.data);
}

/* Gives the source, for free(). */
static char *write_tree(void) {
    for (int level = 0; level < HEADER_COUNT; level++) {
        char first[4096] = "";
        for (size_t i = 0; i < SEAM_LENGTH(folders); i++) {
            char path[32];
            (void)snprintf(path, sizeof path, "%s/h%d.h", folders[i], level);
            if (pick(5) < 2) continue;
            write_header(path, level);
            if (*first && pick(4) == 0) cr_assert(remove(path) == 0 && symlink(first, path) == 0);
            if (!*first) cr_assert(realpath(path, first));
        }
    }
    seam_text text = {0};
    seam_text_printf(&text, "%s#define NAME \"h2.h\"\n#define TEST 0\n__device__ int marks[] = {\n", macros);
    add_body(&text, SOURCE_LEVEL);
    seam_text_printf(&text, "};\nextern \"C\" __global__ void k(int *out) { *out = marks[*out]; }\n");
    write_text("k.cu", text.data);
    return text.data;
}

#define FROM_OPTION "-DFROM_OPTION(x)=__has_include(x)"

/* Gives the PTX for free(). */
static char *compile_plainly(const char *text) {
    void *library = dlopen(compiled.compiler_path, RTLD_NOW), *program;
    cr_assert(library);
#define NVRTC(name, ...) ((int (*)(__VA_ARGS__))dlsym(library, "nvrtc" name))
    const char *const flags[] = {"-arch=compute_80", "-Iinc1", "-Iinc2", FROM_OPTION, "--no-cache"};
    const int flag_count = (int)SEAM_LENGTH(flags) - (compiled.compiler_version < 12090);
    size_t size;
    cr_assert_eq(NVRTC("CreateProgram", void **, const char *, const char *, int, void *,
                       void *)(&program, text, "k.cu", 0, NULL, NULL),
                 0);
    cr_assert_eq(NVRTC("CompileProgram", void *, int, const char *const *)(program, flag_count, flags), 0);
    cr_assert_eq(NVRTC("GetPTXSize", void *, size_t *)(program, &size), 0);
    char *code = malloc(size);
    cr_assert(code && NVRTC("GetPTX", void *, char *)(program, code) == 0);
    NVRTC("DestroyProgram", void **)(&program);
    dlclose(library);
    return code;
}

Test(differential, random_trees_give_the_code_of_plain_nvrtc) {
    const char *wanted = getenv("CUSEAM_TEST_TREES");
    for (unsigned long seed = 1; seed <= (wanted ? strtoul(wanted, NULL, 10) : 12); seed++) {
        char root[64];
        (void)snprintf(root, sizeof root, "%lu/tree/k.cu", seed);
        write_text(root, "");
        *strrchr(root, '/') = '\0';
        cr_assert_eq(chdir(root), 0);
        random_state = seed;
        char *text = write_tree();
        const cuseam_status status =
            compile(SOURCE(.path = "k.cu", FOLDERS("inc1", "inc2"), OPTIONS(FROM_OPTION)));
        cr_assert_eq(status, CUSEAM_OK, "seed %lu: %s", seed, cuseam_last_error());
        char *expected = compile_plainly(text);
        cr_assert_str_eq(compiled.code, expected, "seed %lu gives\n%s\ninstead of\n%s", seed,
                         (const char *)compiled.code, expected);
        free(expected);
        free(text);
        cr_assert_eq(chdir("../.."), 0);
    }
}
