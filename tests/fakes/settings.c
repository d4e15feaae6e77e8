/* The settings that control.h lists. */
#include "base/text.h"
#include "control.h"
#include "driver.h"

fake_settings settings = {.gpus = 1, .capability = 90, .memory = UINT64_C(4096) << 20, .hidden = " "};

static void read_uuid(const char *text) {
    settings.has_uuid = true;
    settings.zero_uuids = strcmp(text, "0") == 0;
    for (size_t digit = 0; *text && digit < 2 * sizeof settings.uuid.bytes; text++) {
        if (*text == '-') continue;
        const char one[] = {*text, '\0'};
        char *byte = &settings.uuid.bytes[digit++ / 2];
        *byte = (char)((unsigned char)*byte << 4 | strtol(one, NULL, 16));
    }
}

static bool apply(const char *name, const char *value) {
    const struct {
        const char *name;
        bool *flag;
    } switches[] = {
        {"no_peers", &settings.no_peers},
        {"mig", &settings.mig},
        {"no_vmm", &settings.no_vmm},
        {"no_pools", &settings.no_pools},
        {"no_concurrent", &settings.no_concurrent},
        {"no_read_only", &settings.no_read_only},
        {"refuse_handles", &settings.refuse_handles},
        {"defer", &settings.defer},
        {"any_handle", &settings.any_handle},
        {"mesa_memory", &settings.mesa_memory},
    };
    for (size_t i = 0; i < SEAM_LENGTH(switches); i++)
        if (strcmp(name, switches[i].name) == 0) return *switches[i].flag = true;

    const int number = (int)strtol(value, NULL, 10);
    const size_t used = strlen(settings.hidden);
    if (strcmp(name, "gpus") == 0 && number >= 0 && number <= MAX_GPUS)
        settings.gpus = number;
    else if (strcmp(name, "cc") == 0)
        settings.capability = number;
    else if (strcmp(name, "memory") == 0)
        settings.memory = (uint64_t)number << 20;
    else if (strcmp(name, "init") == 0)
        settings.init_result = number;
    else if (strcmp(name, "uuid") == 0)
        read_uuid(value);
    else if (strcmp(name, "hide") == 0)
        (void)snprintf(settings.hidden + used, sizeof settings.hidden - used, "%s ",
                       seam_starts_with(value, "cu") ? value + 2 : value);
    else
        return false;
    return true;
}

void fake_settings_read(void) {
    const char *text = getenv(FAKE_SETTINGS_VARIABLE);
    while (text && *(text += strspn(text, " ,"))) {
        char word[128];
        const size_t length = strcspn(text, " ,");
        (void)snprintf(word, sizeof word, "%.*s", (int)length, text);
        text += length;
        char *value = word + strcspn(word, "=");
        if (*value) *value++ = '\0';
        if (!apply(word, value)) fake_violation(CUDA_SUCCESS, "\"%s\" is no setting of the fake", word);
    }
}

bool fake_is_hidden(const char *name, int version) {
    char any[96], one[96];
    (void)snprintf(any, sizeof any, " %s ", name);
    (void)snprintf(one, sizeof one, " %s@%d ", name, version);
    return strstr(settings.hidden, any) || strstr(settings.hidden, one);
}
