#include "format/names.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct {
    uint32_t hash, entry; /* `entry` counts from 1; 0 marks a free slot */
} slot;

typedef struct {
    const uint8_t *name;
    uint32_t length, number;
} entry;

static uint32_t hash_name(const irp_name_map *map, irp_span name) {
    return (uint32_t)XXH3_64bits_withSeed(name.ptr, name.len, map->seed);
}

/* The slot that holds the name, or the free one where it belongs. The table is never more than half full. */
static slot *probe(const irp_name_map *map, irp_span name, uint32_t hash) {
    slot *slots = IRP_ITEMS(map->slots, slot);
    size_t mask = IRP_ITEM_COUNT(map->slots, slot) - 1, at = hash & mask;
    for (; slots[at].entry; at = (at + 1) & mask) {
        if (slots[at].hash != hash) continue;
        const entry *e = &IRP_ITEMS(map->entries, entry)[slots[at].entry - 1];
        if (irp_span_equal(name, (irp_span){e->name, e->length})) break;
    }
    return &slots[at];
}

bool irp_name_map_reserve(const irp_allocator *allocator, irp_name_map *map, uint64_t count) {
    size_t old_size = IRP_ITEM_COUNT(map->slots, slot);
    if (count <= old_size / 2) return true;
    if (count > UINT32_MAX / 2) return false;
    uint64_t size = 8;
    while (size < count * 2) size *= 2;
    irp_vector grown = {0};
    slot *slots = irp_vector_extend(allocator, &grown, size * sizeof(slot));
    if (!slots) return false;
    memset(slots, 0, grown.len);
    /* The core has no source of randomness but addresses; they keep a file from choosing its collisions. */
    if (old_size == 0) map->seed = (uintptr_t)slots ^ (uint64_t)(uintptr_t)&grown << 24;
    for (size_t i = 0; i < old_size; i++) {
        slot moved = IRP_ITEMS(map->slots, slot)[i];
        if (!moved.entry) continue;
        uint64_t at = moved.hash & (size - 1);
        while (slots[at].entry) at = (at + 1) & (size - 1);
        slots[at] = moved;
    }
    irp_vector_free(allocator, &map->slots);
    map->slots = grown;
    return irp_vector_reserve(allocator, &map->entries, count * sizeof(entry) - map->entries.len);
}

uint32_t *irp_name_map_slot(const irp_allocator *allocator, irp_name_map *map, irp_span name) {
    size_t count = IRP_ITEM_COUNT(map->entries, entry);
    if (name.len != (uint32_t)name.len || !irp_name_map_reserve(allocator, map, (uint64_t)count + 1))
        return NULL;
    uint32_t hash = hash_name(map, name);
    slot *found = probe(map, name, hash);
    if (!found->entry) {
        entry *added = IRP_PUSH(allocator, &map->entries, entry);
        if (!added) return NULL;
        *added = (entry){name.ptr, (uint32_t)name.len, IRP_NONE};
        *found = (slot){hash, (uint32_t)count + 1};
    }
    return &IRP_ITEMS(map->entries, entry)[found->entry - 1].number;
}

uint32_t irp_name_map_get(const irp_name_map *map, irp_span name) {
    if (map->entries.len == 0) return IRP_NONE;
    const slot *found = probe(map, name, hash_name(map, name));
    return found->entry ? IRP_ITEMS(map->entries, entry)[found->entry - 1].number : IRP_NONE;
}

void irp_name_map_prefetch(const irp_name_map *map, irp_span name) {
    size_t size = IRP_ITEM_COUNT(map->slots, slot);
    if (size) __builtin_prefetch(&IRP_ITEMS(map->slots, slot)[hash_name(map, name) & (size - 1)]);
}

void irp_name_map_free(const irp_allocator *allocator, irp_name_map *map) {
    irp_vector_free(allocator, &map->slots);
    irp_vector_free(allocator, &map->entries);
}
