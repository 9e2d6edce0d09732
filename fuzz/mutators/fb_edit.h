/* Mutating any FlatBuffer by its schema's description. What it gives passes the verifier. */
#ifndef IRP_FUZZ_FB_EDIT_H
#define IRP_FUZZ_FB_EDIT_H

#include "fuzz/mutators/fb_tree.h"

/* What a schema's description does not say. */
typedef struct {
    const irp_fb_schema *schema;
    /* Changes an operator's type or operands, which takes several fields at once. */
    void (*change_operator)(fb_node *root, unsigned *seed);
    /* The table with a tensor's data, or NULL; if this is not set, that is the tensor's own. */
    fb_node *(*data_of)(const fb_node *root, const fb_node *tensor);
} fb_format;

size_t fb_mutate(const fb_format *format, uint8_t *data, size_t size, size_t max_size, unsigned seed);
/* Takes a field, or an item of a list, from a table of the same type in the donor. */
size_t fb_cross(const fb_format *format, irp_span file, irp_span donor, uint8_t *out, size_t max_size,
                unsigned seed);

/* For change_operator. */

/* Any item of a list; NULL if there is none. */
fb_node *fb_choose_item(const fb_node *table, const char *name, unsigned *seed);
/* Makes a union hold a table of another type, with small numbers in it, or nothing if the tag is 0. */
void fb_set_member(fb_node *table, const char *name, unsigned tag, unsigned *seed);
/* Puts an index in a list of i32, in another's place or at the end. */
void fb_put_index(fb_node *table, const char *name, uint32_t index, unsigned *seed);

/* A small constant of i32 or of f32. */
typedef struct {
    irp_span dims, data;
    bool is_f32;
} fb_constant;

fb_constant fb_random_constant(unsigned *seed);

#endif
