/* Any text is either refused with a message, or selects what its plain spelling selects. */
#include "loader/selector.h"

#include "base/message.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void spell(const seam_selector *selector, char text[64]) {
    if (selector->form == SEAM_SELECT_ANY) snprintf(text, 64, "any");
    if (selector->form == SEAM_SELECT_PLUGIN) snprintf(text, 64, "%s:%u", selector->plugin, selector->index);
    if (selector->form == SEAM_SELECT_UUID)
        for (size_t i = 0; i < sizeof selector->uuid.bytes; i++)
            snprintf(text + 2 * i, 3, "%02x", selector->uuid.bytes[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = calloc(size + 1, 1);
    assert(text);
    memcpy(text, data, size);

    seam_selector selector, again;
    const cuseam_status status = seam_selector_parse(text, &selector);
    if (status == CUSEAM_OK) {
        char plain[64];
        assert(memchr(selector.plugin, '\0', sizeof selector.plugin));
        spell(&selector, plain);
        assert(seam_selector_parse(plain, &again) == CUSEAM_OK);
        assert(memcmp(&selector, &again, sizeof again) == 0);
    } else {
        assert(status == CUSEAM_ERROR_INVALID_SELECTOR && strstr(seam_message(), "does not select a device"));
    }

    /* A plugin whose name is accepted can be selected. */
    if (seam_is_plugin_name(text))
        assert(status == CUSEAM_OK && selector.form == SEAM_SELECT_PLUGIN &&
               strcmp(selector.plugin, text) == 0);
    free(text);
    return 0;
}
