#include "compile/headers/questions.h"

#include "base/list.h"

#define YES "__cuseam_yes"
#define NO "__cuseam_no"
#define LOG_BEGIN "__cuseam_question "
#define LOG_END " __cuseam_end"
#define FROM_HERE "__cuseam_here "
#define FROM_NEXT "__cuseam_next "

/* clang-format off */
static const char macros[] =
    "#define __CUSEAM_TEXT(...) #__VA_ARGS__\n"
    "#define __CUSEAM_PRAGMA(...) _Pragma(__CUSEAM_TEXT(__VA_ARGS__))\n"
    RTC_DEFINE_IS_ANSWER
    "#ifdef __CUSEAM_LIST_QUESTIONS\n"
    "#define __CUSEAM_ASK(...) __CUSEAM_PRAGMA(message(__CUSEAM_TEXT(" LOG_BEGIN "__VA_ARGS__" LOG_END ")))\n"
    "#define __CUSEAM_UNANSWERED 0\n"
    "#else\n"
    "#define __CUSEAM_ASK(...)\n"
    "#define __CUSEAM_UNANSWERED 1 / 0\n"
    "#endif\n"
    "#define __CUSEAM_ANSWER(otherwise, ...) __CUSEAM_ASK(__VA_ARGS__) "
    "(__CUSEAM_IS_ANSWER(" YES ", __VA_ARGS__) ? 1 : "
    "__CUSEAM_IS_ANSWER(" NO ", __VA_ARGS__) ? otherwise : __CUSEAM_UNANSWERED)\n"
    "#define " INDIRECT_TEST "(...) "
    "__CUSEAM_ANSWER(" RTC_HAS_OWN_HEADER ", " FROM_HERE "__FILE__ __VA_ARGS__)\n"
    "#define " INDIRECT_TEST_NEXT "(...) __CUSEAM_ANSWER(0, " FROM_NEXT "__FILE__ __VA_ARGS__)\n";
/* clang-format on */

void questions_free(questions *self) {
    seam_names_free(&self->asked);
    seam_names_free(&self->answers);
    free(self->unanswerable);
}

void questions_append_macros(const questions *self, seam_text *out) {
    seam_text_printf(out, "%s", macros);
    for (size_t i = 0; !RTC_ANSWERS_ARE_HEADERS && i < self->answers.count; i++) {
        const char *answer = self->answers.items[i];
        const int verdict_length = (int)strcspn(answer, " ");
        seam_text_printf(out, "#assert %.*s(\"%s\")\n", verdict_length, answer, answer + verdict_length + 1);
    }
}

static cuseam_status give_up(questions *self, const char *question, const char *reason) {
    free(self->unanswerable);
    self->unanswerable = seam_format("__has_include cannot be answered for the file and name %s: %s",
                                     question + strlen(FROM_HERE), reason);
    return self->unanswerable ? CUSEAM_OK : SEAM_NO_MEMORY("a message");
}

static cuseam_status add_answer(questions *self, const char *question, bool found) {
    /* The compiler would create a header of such a name outside its temporary folder. */
    if (RTC_ANSWERS_ARE_HEADERS && strstr(question, "/../"))
        return give_up(self, question, RTC_TITLE " needs paths without \"..\" for it");
    seam_text answer = {0};
    seam_text_printf(&answer, "%s ", found ? YES : NO);
    bool in_literal = false;
    for (const char *at = question; *at; at++) {
        if (*at == '"') in_literal = !in_literal;
        if (*at == '"' || (*at == '\\' && in_literal)) seam_text_append(&answer, "\\", 1);
        seam_text_append(&answer, at, 1);
    }
    return seam_names_add(&self->answers, seam_text_finish(&answer));
}

static bool is_named(const unit *file, const char *literal, size_t length, seam_text *scratch) {
    scratch->size = 0;
    append_quoted(scratch, file->name);
    return scratch->size == length && memcmp(seam_text_get(scratch), literal, length) == 0;
}

/* Counts the verdicts, no and yes, of the files that `literal` may stand for: those of that name, or with a
   null literal, those that rename themselves by #line. */
static cuseam_status poll_files(resolver *headers, header_query *query, const char *literal, size_t length,
                                size_t verdicts[2]) {
    seam_text scratch = {0};
    cuseam_status status = CUSEAM_OK;
    for (size_t i = 0; status == CUSEAM_OK && i < headers->unit_count; i++) {
        size_t index;
        query->from = headers->units[i];
        if (literal ? !is_named(query->from, literal, length, &scratch) : !query->from->has_line_directive)
            continue;
        status = resolver_find(headers, query, &index);
        if (status == CUSEAM_OK) verdicts[index != NO_UNIT]++;
    }
    free(scratch.data);
    return scratch.failed ? SEAM_NO_MEMORY("a header's name") : status;
}

static cuseam_status answer(questions *self, resolver *headers, const char *question) {
    const char *file = question + strlen(FROM_HERE), *name = file + 1;
    while (*name && *name != '"') name += name[0] == '\\' && name[1] ? 2 : 1;
    if (*name) name++;
    const size_t file_length = (size_t)(name - file);
    name += strspn(name, " ");
    const size_t length = strlen(name);
    if (length < 3 || !strchr("\"<", name[0]) || name[length - 1] != (name[0] == '"' ? '"' : '>'))
        return give_up(self, question, "it takes a \"name\" or a <name>");

    char *bare_name = seam_format("%.*s", (int)length - 2, name + 1);
    if (!bare_name) return SEAM_NO_MEMORY("a header's name");
    header_query query = {.name = bare_name,
                          .quoted = name[0] == '"',
                          .next = seam_starts_with(question, FROM_NEXT),
                          .only_asks = true};
    size_t verdicts[2] = {0};
    cuseam_status status = poll_files(headers, &query, file, file_length, verdicts);
    if (status == CUSEAM_OK && !verdicts[0] && !verdicts[1])
        status = poll_files(headers, &query, NULL, 0, verdicts);
    free(bare_name);
    if (status != CUSEAM_OK) return status;
    if (!verdicts[0] != !verdicts[1]) return add_answer(self, question, verdicts[1] > 0);
    return give_up(self, question,
                   "the file is not known by that name alone; give __has_include the name directly");
}

cuseam_status questions_answer(questions *self, resolver *headers) {
    seam_names_free(&self->answers);
    for (size_t i = 0; i < self->asked.count; i++) CUSEAM_TRY(answer(self, headers, self->asked.items[i]));
    return CUSEAM_OK;
}

/* Takes over `question`, which is null if making it ran out of memory. */
static cuseam_status add_question(questions *self, char *question) {
    if (!question || !seam_names_find(&self->asked, question)) return seam_names_add(&self->asked, question);
    free(question);
    return CUSEAM_OK;
}

cuseam_status questions_anticipate(questions *self, const unit *from, char opening, const char *name) {
    /* These would spoil the literal that holds the answer. */
    if (strpbrk(name, "\\\"'")) return CUSEAM_OK;
    seam_text question = {0};
    seam_text_printf(&question, FROM_HERE);
    append_quoted(&question, from->name);
    seam_text_printf(&question, " %c%s%c", opening, name, opening == '"' ? '"' : '>');
    return add_question(self, seam_text_finish(&question));
}

cuseam_status questions_read_log(questions *self, const char *log) {
    while ((log = strstr(log, LOG_BEGIN)) != NULL) {
        log += strlen(LOG_BEGIN);
        /* A log may also quote the macro's definition. */
        if (!seam_starts_with(log, FROM_HERE "\"") && !seam_starts_with(log, FROM_NEXT "\"")) continue;
        const char *end = strstr(log, LOG_END);
        if (end && !memchr(log, '\n', (size_t)(end - log)))
            CUSEAM_TRY(add_question(self, seam_format("%.*s", (int)(end - log), log)));
    }
    return CUSEAM_OK;
}
