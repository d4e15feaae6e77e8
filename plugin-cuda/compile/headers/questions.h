/* Answers each __has_include that involves a macro.
 *
 * Only the preprocessor knows which name such a test asks about, and from which file. So the test becomes a
 * macro that looks this pair, the question, up among those that have been answered. A question that is not
 * among them is a division by zero, so a compile that succeeds has had only true answers. With
 * LIST_QUESTIONS_OPTION the macro prints its question to the log instead, from where it is learned. */
#ifndef COMPILE_QUESTIONS_H
#define COMPILE_QUESTIONS_H

#include "compile/headers/resolve.h"

#define INDIRECT_TEST "__CUSEAM_HAS_INCLUDE"
#define INDIRECT_TEST_NEXT "__CUSEAM_HAS_INCLUDE_NEXT"
#define LIST_QUESTIONS_OPTION "-D__CUSEAM_LIST_QUESTIONS"
#define LOG_UNANSWERED_QUESTION "division by zero"

/* Start it as {0}. */
typedef struct questions {
    seam_names asked;   /* each is the kind of test, the asking file's __FILE__ and the header's name */
    seam_names answers; /* each is a verdict and a question, as the preprocessor puts them into a string */
    char *unanswerable; /* says why a question got no answer, or is null */
} questions;

void questions_free(questions *self);

/* Adds the question that `from` would ask about a name, since it gives that name to some macro. */
cuseam_status questions_anticipate(questions *self, const unit *from, char opening, const char *name);

/* Adds those in the log of a compile with LIST_QUESTIONS_OPTION. */
cuseam_status questions_read_log(questions *self, const char *log);

/* Answers all anew, since a header that was found meanwhile may have the name of a file that asks. */
cuseam_status questions_answer(questions *self, resolver *headers);

/* Appends the definitions of the macros, and the answers unless those must be given as headers. */
void questions_append_macros(const questions *self, seam_text *out);

#endif
