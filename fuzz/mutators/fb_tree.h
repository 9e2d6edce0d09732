/* A FlatBuffer as a tree in the arena, which can be edited and encoded again. */
#ifndef IRP_FUZZ_FB_TREE_H
#define IRP_FUZZ_FB_TREE_H

#include "convert/wire/flatbuffers.h"
#include "fuzz/mutators/arena.h"

typedef struct fb_node fb_node;

typedef struct {
    bool present;
    irp_span bytes;  /* of an inline value, a vector or a string */
    fb_node **items; /* the tables or strings of a list; or the one table */
    uint32_t count;
} fb_value;

/* A table, or else a string of a list. */
struct fb_node {
    const irp_fb_type *type;
    fb_value *values; /* one for each field */
    irp_span text;
};

/* NULL if the verifier refuses the file. */
fb_node *fb_decode_tree(irp_span file, const irp_fb_schema *schema);
irp_span fb_encode_tree(const fb_node *root, const irp_fb_schema *schema, size_t max_size);

/* A table with no field present. `type` is NULL for a union's member of a later schema. */
fb_node *fb_new_table(const irp_fb_type *type);
/* The type of the tables in this field; of a union, that which its tag names. */
const irp_fb_type *fb_target_type(const fb_node *table, unsigned field);
void fb_insert(fb_value *list, uint32_t place, fb_node *item);

/* The rest name a field, which the table's type must have unless they say otherwise. */

/* NULL if the type has no such field. */
fb_value *fb_find(const fb_node *table, const char *name);
uint64_t fb_number(const fb_node *table, const char *name);
void fb_set_number(fb_node *table, const char *name, uint64_t number);
void fb_set_bytes(fb_node *table, const char *name, irp_span bytes);
/* NULL past the end. */
fb_node *fb_item(const fb_node *table, const char *name, uint64_t index);
/* Adds an empty table or string to a list. */
fb_node *fb_add_item(fb_node *table, const char *name);

#endif
