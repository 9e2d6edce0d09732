/* A map from names to numbers. */
#ifndef IRP_FORMAT_NAMES_H
#define IRP_FORMAT_NAMES_H

#include "format/vector.h"

/* Zeroed, it is empty. Names are borrowed. */
typedef struct {
    irp_vector slots, entries;
    uint64_t seed;
} irp_name_map;

/* Makes room for `count` names in all, so that adding them does not rehash. */
IRP_MUST_USE bool irp_name_map_reserve(const irp_allocator *allocator, irp_name_map *map, uint64_t count);
/* The name's number, to read or set; it starts as IRP_NONE. The pointer lasts until the next name is added.
 * NULL if there is no memory. */
IRP_MUST_USE uint32_t *irp_name_map_slot(const irp_allocator *allocator, irp_name_map *map, irp_span name);
/* IRP_NONE if the name is not there. */
uint32_t irp_name_map_get(const irp_name_map *map, irp_span name);
/* Starts loading what a later look-up of this name will need: in a large map, that wait is most of its cost.
 */
void irp_name_map_prefetch(const irp_name_map *map, irp_span name);
void irp_name_map_free(const irp_allocator *allocator, irp_name_map *map);

#endif
