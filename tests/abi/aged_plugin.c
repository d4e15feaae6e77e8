/* The example plugin as another release would have built it. AGED_TABLE_SIZE is its table's size. Every slot
   that the core cannot know to be there aborts. */
#define cuseam_plugin_entry toy_entry
#include "toy.c" /* NOLINT(bugprone-suspicious-include) */
#undef cuseam_plugin_entry

CUSEAM_PLUGIN_EXPORT const cuseam_plugin_table *cuseam_plugin_entry(void) {
    typedef void (*slot)(void);
    static union {
        cuseam_plugin_table table;
        slot slots[sizeof(cuseam_plugin_table) / sizeof(slot) + 64];
    } aged;
    const size_t size = AGED_TABLE_SIZE;
    for (size_t i = 0; i < sizeof aged.slots / sizeof(slot); i++) aged.slots[i] = abort;
    memcpy(&aged.table, toy_entry(), size < sizeof aged.table ? size : sizeof aged.table);
    aged.table.struct_size = (uint32_t)size;
    return &aged.table;
}
