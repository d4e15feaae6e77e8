#include "base/message.h"

#include <stdarg.h>

static _Thread_local char message[SEAM_MESSAGE_SIZE];

/* Text that does not fit ends in "...", cut between UTF-8 characters. */
static void format_bounded(char *text, size_t size, const char *format, va_list arguments) {
    const int length = vsnprintf(text, size, format, arguments);
    if (length < 0) {
        (void)snprintf(text, size, "%s", format);
    } else if ((size_t)length >= size) {
        size_t end = size - sizeof "...";
        while (end > 0 && ((unsigned char)text[end] & 0xC0) == 0x80) end--;
        memcpy(text + end, "...", sizeof "...");
    }
}

const char *seam_message(void) {
    return message;
}

void seam_message_set(const char *format, ...) {
    char text[SEAM_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_bounded(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
}

void seam_outcome_add(seam_outcome *outcome, cuseam_status status) {
    if (status == CUSEAM_OK || outcome->status != CUSEAM_OK) return;
    outcome->status = status;
    (void)snprintf(outcome->message, sizeof outcome->message, "%.*s", (int)sizeof outcome->message - 1,
                   message);
}

cuseam_status seam_outcome_end(const seam_outcome *outcome) {
    if (outcome->status != CUSEAM_OK) seam_message_set("%s", outcome->message);
    return outcome->status;
}

void seam_log(const cuseam_instance_options *options, cuseam_log_level level, const char *format, ...) {
    if (level > options->log_level) return;
    char text[SEAM_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_bounded(text, sizeof text, format, arguments);
    va_end(arguments);
    options->log(level, text, options->log_user);
}
