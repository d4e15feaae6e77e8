/* A treap. A node's priority is a hash of where the node is, so the tree balances with no stored state. */
#include "base/range_tree.h"

#include <stddef.h>

static uint64_t priority(const seam_range *range) {
    uint64_t bits = (uintptr_t)range * UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ (bits >> 29)) * UINT64_C(0xBF58476D1CE4E5B9);
    return bits ^ (bits >> 32);
}

static bool precedes(const seam_range *a, const seam_range *b) {
    return a->address != b->address ? a->address < b->address : (uintptr_t)a < (uintptr_t)b;
}

void seam_range_insert(seam_range **root, seam_range *range) {
    while (*root && priority(*root) > priority(range))
        root = precedes(range, *root) ? &(*root)->left : &(*root)->right;

    seam_range *rest = *root, **left = &range->left, **right = &range->right;
    while (rest) {
        if (precedes(rest, range)) {
            *left = rest;
            left = &rest->right;
            rest = rest->right;
        } else {
            *right = rest;
            right = &rest->left;
            rest = rest->left;
        }
    }
    *left = *right = NULL;
    *root = range;
}

void seam_range_remove(seam_range **root, const seam_range *range) {
    while (*root != range) root = precedes(range, *root) ? &(*root)->left : &(*root)->right;

    seam_range *left = range->left, *right = range->right;
    while (left && right) {
        if (priority(left) > priority(right)) {
            *root = left;
            root = &left->right;
            left = left->right;
        } else {
            *root = right;
            root = &right->left;
            right = right->left;
        }
    }
    *root = left ? left : right;
}

seam_range *seam_range_floor(seam_range *root, uint64_t address) {
    seam_range *best = NULL;
    while (root) {
        if (root->address <= address) {
            best = root;
            root = root->right;
        } else {
            root = root->left;
        }
    }
    return best;
}

seam_range *seam_range_find(seam_range *root, uint64_t address) {
    seam_range *range = seam_range_floor(root, address);
    return range && seam_range_holds(range, address) ? range : NULL;
}
