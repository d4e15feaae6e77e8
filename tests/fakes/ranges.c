/* Which address belongs to which allocation. Allocations and reservations are each a treap. */
#include "driver.h"

/* No OS puts host memory here, so a host that follows a device pointer crashes. */
#define FIRST_DEVICE_ADDRESS UINT64_C(0x300000000000)
#define END_OF_DEVICE_ADDRESSES UINT64_C(0x400000000000)

enum { ALIGNMENT = 512, SPARES = 61 };

static range *allocations, *reservations;
static uint64_t next_address = FIRST_DEVICE_ADDRESS;

/* Like a real driver, the fake soon gives out again what was freed. What a reset took it never gives
   out, so that an old address is noticed. */
static struct spare { uint64_t base, size; } spares[SPARES];

static uint64_t priority(const range *node) {
    const uint64_t mixed = node->object.serial * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static range **tree_of(const range *node) {
    return node->kind == RANGE_RESERVATION ? &reservations : &allocations;
}

static void insert(range *node) {
    range **link = tree_of(node);
    while (*link && priority(*link) > priority(node)) link = &(*link)->children[node->base > (*link)->base];
    range **ends[] = {&node->children[0], &node->children[1]};
    for (range *rest = *link; rest;) {
        const int side = rest->base > node->base;
        *ends[side] = rest;
        ends[side] = &rest->children[!side];
        rest = *ends[side];
    }
    *ends[0] = *ends[1] = NULL;
    *link = node;
}

static struct spare *spare_for(uint64_t size) {
    return &spares[size / ALIGNMENT % SPARES];
}

static bool is_device_address(uint64_t address) {
    return address >= FIRST_DEVICE_ADDRESS && address < END_OF_DEVICE_ADDRESSES;
}

void range_remove(range *node) {
    range **link = tree_of(node), *sides[] = {node->children[0], node->children[1]};
    while (*link != node) link = &(*link)->children[node->base > (*link)->base];
    while (sides[0] && sides[1]) {
        const int side = priority(sides[1]) > priority(sides[0]);
        *link = sides[side];
        link = &sides[side]->children[!side];
        sides[side] = *link;
    }
    *link = sides[0] ? sides[0] : sides[1];

    const uint64_t rounded = round_up(node->size, ALIGNMENT);
    if (is_device_address(node->base) && !objects_are_being_reset())
        *spare_for(rounded) = (struct spare){node->base, rounded};
}

static uint64_t take_addresses(uint64_t size) {
    struct spare *spare = spare_for(size);
    if (spare->size == size) {
        spare->size = 0;
        return spare->base;
    }
    next_address += size;
    return next_address - size;
}

range *range_create(range_kind kind, uint64_t base, uint64_t size, context *owner, void (*drop)(object *)) {
    range *node =
        object_create(kind == RANGE_RESERVATION ? KIND_reservation : KIND_memory, sizeof *node, owner, drop);
    if (!node) return NULL;
    node->kind = kind;
    node->base = base ? base : take_addresses(round_up(size, ALIGNMENT));
    node->size = size;
    node->device = owner ? owner->device : 0;
    insert(node);
    return node;
}

static range *last_at_or_below(range *node, uint64_t address) {
    range *best = NULL;
    for (; node; node = node->children[node->base <= address])
        if (node->base <= address) best = node;
    return best;
}

static range *find(range *tree, uint64_t address) {
    range *node = last_at_or_below(tree, address);
    return node && address - node->base < node->size ? node : NULL;
}

range *range_find_any(uint64_t address) {
    return find(allocations, address);
}

range *range_find(uint64_t address) {
    range *found = range_find_any(address);
    return found && found->graph && !graph_memory_is_there(found) ? NULL : found;
}

range *reservation_find(uint64_t address) {
    return find(reservations, address);
}

bool ranges_overlap(uint64_t base, uint64_t size) {
    const range *node = last_at_or_below(allocations, base + size - 1);
    return node && node->base + node->size > base;
}

bool address_is_pageable(uint64_t address) {
    return address && !is_device_address(address) && !range_find(address) && !reservation_find(address);
}

CUresult range_check(uint64_t address, uint64_t size) {
    uint64_t at = address, left = size;
    for (const range *node;
         (node = range_find_any(at)) && (node->kind == RANGE_MAPPED ? node->access : at == address);) {
        const uint64_t room = node->base + node->size - at;
        if (left <= room) return CUDA_SUCCESS;
        if (node->kind != RANGE_MAPPED) break;
        at += room;
        left -= room;
    }
    return fake_violation(CUDA_ERROR_INVALID_VALUE,
                          "%" PRIu64 " bytes at 0x%" PRIx64 " are not in an allocation", size, address);
}

CUresult range_check_writable(uint64_t address, uint64_t size, CUdevice device) {
    TRY(range_check(address, size));
    for (uint64_t at = address; at < address + size;) {
        const range *node = range_find_any(at);
        if (node->read_only >> device & 1)
            return fake_violation(CUDA_ERROR_INVALID_VALUE, "0x%" PRIx64 " is read-only", at);
        at = node->base + node->size;
    }
    return CUDA_SUCCESS;
}

bool range_is_reached(const range *node, const context *from) {
    if (node->kind == RANGE_MAPPED) return node->access >> from->device & 1;
    if (node->on_host || node->kind == RANGE_MANAGED || node->device == from->device) return true;
    return node->pool ? pool_is_reached(node->pool, from->device) : from->peers >> node->device & 1;
}

unsigned char *address_bytes(uint64_t address, uint64_t *size) {
    const range *node = range_find(address);
    if (!node) return address_is_pageable(address) ? (unsigned char *)(uintptr_t)address : NULL;
    *size = smaller(*size, node->base + node->size - address);
    return node->bytes + (address - node->base);
}
