/* Writes FlatBuffers, sound or not, from text that uses the names in a schema's description:
 *
 *   name=3  name=SAME  name=0.5     a scalar: a number, a word that the caller defines, true or false
 *   name=1,2,3  name=               a vector, and an empty one
 *   name=f32:1,2+u8:0*16            elements of another type (f16 f32 f64 i8 i16 i32 i64, or u for i); +
 * joins runs, *N repeats a value, and text:abc gives characters name=word  name='a b\00'        a string; in
 * quotes, \ and two hex digits make a byte name{ ... }                     a table's fields; in a vector of
 * tables, those of a new one name@2{ ... }                   more fields for an item that exists name=Member{
 * ... }              a union's tag and value; name_type=N then changes the tag alone name=- makes the field
 * absent
 *
 * A mistake in the text is a mistake in the test: it is printed, and aborts. */
#ifndef IRP_TESTS_FLATBUFFERS_WRITER_H
#define IRP_TESTS_FLATBUFFERS_WRITER_H

#include "convert/wire/flatbuffers.h"

typedef struct {
    uint8_t *bytes; /* the caller frees it */
    size_t size;
} fb_file;

fb_file fb_write(const irp_fb_schema *schema, const char *text);

/* The rest is for writers with a language of their own. */

typedef struct fb_node fb_node;

typedef struct {
    bool present;
    fb_file data;    /* of a scalar, a vector or a string */
    fb_node **nodes; /* one for a table or a union; for a vector of strings, nodes without a type */
    uint32_t count;
} fb_value;

struct fb_node {
    const irp_fb_type *type;
    fb_value values[]; /* by field number */
};

typedef struct fb_text {
    const char *at;
    /* Gives the number that a word stands for; false if there is none. May be NULL. */
    bool (*define)(struct fb_text *text, irp_span word, int64_t *number);
} fb_text;

_Noreturn void fb_give_up(const fb_text *text, const char *why);
/* These two skip spaces first. A word may be empty. */
bool fb_accept(fb_text *text, char c);
irp_span fb_word(fb_text *text);
/* Appends values as for a vector, whose elements have `type` unless they state another. */
void fb_take_values(fb_text *text, const char *type, fb_file *out);
/* Takes one field, in any of the forms above. False, with nothing taken, if `node` has none of that name. */
bool fb_take_field(fb_text *text, fb_node *node);

fb_node *fb_new(const irp_fb_type *type);
void fb_free(fb_node *node);
fb_value *fb_get(fb_node *node, const char *field);
/* The field's table, made if it is absent; or a new last item of its vector of tables. */
fb_node *fb_open(fb_node *node, const char *field);
/* Sets a union to a new table. NULL if it has no member of that name, whatever the case and underscores. */
fb_node *fb_choose(fb_node *node, const char *field, irp_span member);
/* Sets a scalar, or appends to a vector of integers. */
void fb_put(fb_node *node, const char *field, int64_t number);
void fb_append(fb_file *file, const void *bytes, size_t size);
fb_file fb_encode(const fb_node *root, const char *identifier);

#endif
