/* Address ranges in order. The tree allocates nothing and has no lock. */
#ifndef SEAM_RANGE_TREE_H
#define SEAM_RANGE_TREE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct seam_range {
    uint64_t address, size;
    struct seam_range *left, *right;
} seam_range;

static inline bool seam_range_holds(const seam_range *range, uint64_t address) {
    return address - range->address < range->size;
}

void seam_range_insert(seam_range **root, seam_range *range);
void seam_range_remove(seam_range **root, const seam_range *range);
/* The range that starts last at or before `address`, whether or not it reaches it; or null. */
seam_range *seam_range_floor(seam_range *root, uint64_t address);
/* The range that holds `address`, or null. */
seam_range *seam_range_find(seam_range *root, uint64_t address);

#endif
