/* The command line, the help, and how a run ends. */
#include "command.h"

#include "base/os/program.h"

enum { EXIT_FAILED = 1, EXIT_USAGE = 2 };

typedef struct command {
    const char *name;
    const char *options; /* those it takes, each between spaces */
    const char *operand; /* what it needs besides, or null */
    uint32_t instance_flags;
    cuseam_status (*run)(invocation *run);
    const char *usage, *summary, *details;
} command;

#define JSON_HELP "  --json           print one JSON object, also on failure\n"

static const command commands[] = {
    {"info", " --json ", NULL, 0, run_info, "[--json]",
     "Shows the plugins, devices and compilers that were found, and why any was rejected.",
     JSON_HELP "\nIt exits with 0 without a GPU too.\n"},
    {"compile", " --arch --arch-specific --ptx --fatbin -I -D -X -o --depfile --json ", "a FILE to compile",
     0, run_compile, "FILE [--arch sm_90]... [-I DIR] [-D NAME=VALUE] [-X OPTION] [-o OUT] [OPTIONS]",
     "Compiles a CUDA source file to a cubin, a fatbin or PTX, through the kernel cache.",
     "  --arch ARCH      the target, which needs no GPU (default: the first GPU, else " DEFAULT_ARCH ");\n"
     "                   several give a fatbin with a cubin for each, and PTX for the newest\n"
     "  --arch-specific  allow each target's own features: sm_90 becomes sm_90a\n"
     "  --ptx            make PTX\n"
     "  --fatbin         make a fatbin for one target too\n"
     "  -I DIR           search DIR for headers; may be repeated\n"
     "  -D NAME[=VALUE]  define a macro; may be repeated\n"
     "  -X OPTION        pass one option to the compiler; may be repeated\n"
     "  -o OUT           the file to write, or - for standard output\n"
     "                   (default: FILE's name with .cubin, .fatbin or .ptx, in the working directory)\n"
     "  --depfile FILE   write the files that were read, as a rule for Make or Ninja\n" JSON_HELP},
    {"selftest", " --device ", NULL, CUSEAM_INSTANCE_NO_CACHE, run_selftest, "[--device SELECTOR]",
     "Runs a short, real check of each feature that a device has.",
     "  --device SELECTOR  cuda, cuda:1, hip:0, host, a UUID, or any (the default)\n"},
    {"cache", " --json ", "\"info\" or \"clear\"", 0, run_cache, "info|clear [--json]",
     "Shows the kernel cache, or removes its entries.", JSON_HELP},
};

typedef struct command_line {
    const command *command;
    request *request;
    bool help, version;
    seam_outcome misuse; /* the first mistake; reading goes on, to learn of --json and --help */
} command_line;

#define MISUSE(line, ...)                                                                                    \
    seam_outcome_add(&(line)->misuse, SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT, __VA_ARGS__))

static bool equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static void set_once(command_line *line, const char *name, const char **setting, const char *value) {
    if (*setting)
        MISUSE(line, "%s is given twice", name);
    else
        *setting = value;
}

/* Reads the option at `*at`, which moves on if the value is an argument of its own. */
static void read_option(command_line *line, char ***at) {
    request *wanted = line->request;
    const struct {
        const char *name;
        bool *flag;
        const char **value;
        text_list *list;
    } options[] = {
        {"--json", .flag = &wanted->json},      {"--ptx", .flag = &wanted->ptx},
        {"--fatbin", .flag = &wanted->fatbin},  {"--arch-specific", .flag = &wanted->arch_specific},
        {"--device", .value = &wanted->device}, {"--depfile", .value = &wanted->depfile_path},
        {"-o", .value = &wanted->output_path},  {"--arch", .list = &wanted->archs},
        {"-I", .list = &wanted->include_dirs},  {"-D", .list = &wanted->defines},
        {"-X", .list = &wanted->options},
    };
    const char *word = **at;
    const bool is_long = word[1] == '-';
    const size_t length = is_long ? strcspn(word, "=") : 2;
    const char *value = word[length] ? word + length + is_long : NULL;

    for (size_t i = 0; i < SEAM_LENGTH(options); i++) {
        const char *name = options[i].name;
        if (strlen(name) != length || strncmp(word, name, length) != 0) continue;
        char spaced[32];
        (void)snprintf(spaced, sizeof spaced, " %s ", name);
        if (!line->command || !strstr(line->command->options, spaced)) break;

        if (options[i].flag) {
            if (value) MISUSE(line, "%s takes no value", name);
            *options[i].flag = true;
            return;
        }
        /* Only a compiler's option begins with two dashes, so "-o --json" is a value forgotten. */
        if (!value && (*at)[1] && (equal(name, "-X") || !seam_starts_with((*at)[1], "--"))) value = *++*at;
        if (!value || !*value)
            MISUSE(line, "%s needs a value", name);
        else if (options[i].list)
            options[i].list->items[options[i].list->count++] = value;
        else if (options[i].value)
            set_once(line, name, options[i].value, value);
        return;
    }
    MISUSE(line, "unknown option \"%s\"", word);
}

static void read_word(command_line *line, const char *word) {
    if (line->command) {
        if (line->command->operand && !line->request->operand)
            line->request->operand = word;
        else
            MISUSE(line, "unexpected argument \"%s\"", word);
        return;
    }
    for (size_t i = 0; i < SEAM_LENGTH(commands); i++)
        if (equal(word, commands[i].name)) line->command = &commands[i];
    if (equal(word, "help"))
        line->help = true;
    else if (!line->command)
        MISUSE(line, "unknown command \"%s\"", word);
}

static void check_request(command_line *line) {
    const request *wanted = line->request;
    const command *chosen = line->command;
    if (!chosen)
        MISUSE(line, "no command given: info, compile, selftest or cache");
    else if (chosen->operand && (!wanted->operand || !*wanted->operand))
        MISUSE(line, "%s needs %s", chosen->name, chosen->operand);
    else if (chosen->run == run_cache && !equal(wanted->operand, "info") && !equal(wanted->operand, "clear"))
        MISUSE(line, "cache needs %s, not \"%s\"", chosen->operand, wanted->operand);
    else if (wanted->json && wanted->output_path && equal(wanted->output_path, "-"))
        MISUSE(line, "--json and \"-o -\" both want standard output; give -o a file");
    else if (wanted->fatbin && wanted->archs.count == 0)
        MISUSE(line, "--fatbin needs --arch");
    else if (wanted->depfile_path && wanted->output_path && equal(wanted->output_path, "-"))
        MISUSE(line, "--depfile needs the name of an output; give -o a file");
}

static cuseam_status read_command_line(char **arguments, command_line *line) {
    size_t count = 0;
    while (arguments[count]) count++;
    request *wanted = line->request;
    text_list *const lists[] = {&wanted->archs, &wanted->include_dirs, &wanted->defines, &wanted->options};
    for (size_t i = 0; i < SEAM_LENGTH(lists); i++) {
        lists[i]->items = calloc(count + 1, sizeof(char *));
        if (!lists[i]->items) return SEAM_NO_MEMORY("the arguments");
    }

    bool options_ended = false;
    for (char **at = arguments + (count > 0); *at; at++) {
        if (options_ended || (*at)[0] != '-' || !(*at)[1])
            read_word(line, *at);
        else if (equal(*at, "--"))
            options_ended = true;
        else if (equal(*at, "--help") || equal(*at, "-h"))
            line->help = true;
        else if (equal(*at, "--version"))
            line->version = true;
        else
            read_option(line, &at);
    }
    if (!line->help && !line->version) check_request(line);
    return CUSEAM_OK;
}

static void print_help(output *out, const command *chosen) {
    if (chosen) {
        PRINT(out, "Usage: cuseam %s %s\n\n%s\n\n%s", chosen->name, chosen->usage, chosen->summary,
              chosen->details);
        return;
    }
    PRINT(out, "Usage: cuseam COMMAND [OPTIONS]\n\n");
    for (size_t i = 0; i < SEAM_LENGTH(commands); i++)
        PRINT(out, "  cuseam %s %s\n      %s\n", commands[i].name, commands[i].usage, commands[i].summary);
    PRINT(out, "  cuseam [COMMAND] --help\n"
               "  cuseam --version\n\n"
               "Environment (one that is set is the only place tried):\n"
               "  CUSEAM_PLUGIN_PATH  plugin folders or files\n"
               "  CUSEAM_DRIVER       the driver's library file\n"
               "  CUSEAM_NVRTC        NVRTC's library file\n"
               "  CUSEAM_CACHE_DIR    the kernel cache's folder\n\n"
               "It exits with 0 on success, 1 on failure and 2 on wrong usage.\n");
}

/* Only `compile` reads the text, and it has one thread. */
static void keep_error(cuseam_log_level level, const char *message, void *user) {
    (void)level;
    seam_text_printf(user, "%s%s", message, seam_ends_with(message, "\n") ? "" : "\n");
}

static cuseam_status run_command(const command *chosen, invocation *run) {
    const cuseam_instance_options options = {.struct_size = sizeof options,
                                             .flags = chosen->instance_flags,
                                             .log = chosen->run == run_compile ? keep_error : NULL,
                                             .log_user = &run->errors,
                                             .log_level = CUSEAM_LOG_ERROR};
    CUSEAM_TRY(cuseam_instance_create(&options, &run->instance));
    const cuseam_status status = chosen->run(run);
    seam_message_set("%s", cuseam_last_error()); /* out of the clean-up's way */
    const cuseam_status closed = cuseam_instance_destroy(run->instance);
    return status == CUSEAM_OK ? closed : FROM_BASE(status);
}

/* Ends the output, and says why the run failed. Returns whether all went well. */
static bool finish(invocation *run, bool json, cuseam_status status) {
    const char *message = status == CUSEAM_OK ? "" : cuseam_last_error();
    if (json) {
        json_text(&run->out, "status", cuseam_status_name(status));
        json_text(&run->out, "error", message);
        json_close(&run->out, '}');
    }
    if (json && run->out.text.failed)
        (void)puts("{\"status\": \"CUSEAM_ERROR_OUT_OF_MEMORY\", \"error\": \"out of host memory\"}");
    const cuseam_status written = output_flush(&run->out);
    if (status != CUSEAM_OK) (void)fprintf(stderr, "cuseam: %s\n", message);
    if (written != CUSEAM_OK) (void)fprintf(stderr, "cuseam: %s\n", seam_message());
    return status == CUSEAM_OK && written == CUSEAM_OK;
}

int main(int argc, char **argv) {
    (void)argc;
    invocation run = {0};
    command_line line = {.request = &run.request};
    cuseam_status status = seam_program_start(&argv);
    if (status == CUSEAM_OK) status = read_command_line(argv, &line);

    const bool misused = line.misuse.status != CUSEAM_OK && !(line.help && line.command);
    const bool json = run.request.json && (misused || !(line.help || line.version));
    if (json) json_open(&run.out, NULL, '{');
    if (status != CUSEAM_OK)
        status = FROM_BASE(status);
    else if (misused)
        status = FAIL(line.misuse.status, "%s; see \"cuseam %s%s--help\"", line.misuse.message,
                      line.command ? line.command->name : "", line.command ? " " : "");
    else if (line.help)
        print_help(&run.out, line.command);
    else if (line.version)
        PRINT(&run.out, "cuseam %s\n", format_library_version().text);
    else if (line.command)
        status = run_command(line.command, &run);

    const bool succeeded = finish(&run, json, status);
    free(run.request.include_dirs.items);
    free(run.request.defines.items);
    free(run.request.options.items);
    free(run.request.archs.items);
    free(run.errors.data);
    if (misused) return EXIT_USAGE;
    return succeeded ? EXIT_SUCCESS : EXIT_FAILED;
}
