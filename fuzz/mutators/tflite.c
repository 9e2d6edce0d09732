/* Changes one field at any depth, and keeps the FlatBuffer well formed. Nothing moves: what is new or grows
 * goes to the file's end, which any offset can reach. */
#include "convert/tflite/schema.h"
#include "fuzz/mutators/mutator.h"

enum { MOST_GROWTH = 512, MOST_NEW_ITEMS = 8 };

typedef struct {
    uint8_t *data;
    size_t size;
    unsigned seed;
} editor;

typedef struct {
    irp_fb_table table;
    const irp_fb_type *type;
    unsigned number;
} site;

static const irp_fb_type *target_type(site s) {
    const irp_fb_field *field = &s.type->fields[s.number];
    if (field->kind != IRP_FB_UNION) return field->table;
    return irp_fb_member(field->members, (unsigned)irp_fb_uint(s.table, s.number - 1, 1, 0));
}

/* Chooses among all the fields that have a slot, and prefers those that are present. */
static void visit(editor *e, irp_fb_table table, const irp_fb_type *type, site *chosen, size_t *seen) {
    for (unsigned i = 0; type && i < type->count && i < table.fields.len / 2; i++) {
        site s = {table, type, i};
        irp_fb_kind kind = type->fields[i].kind;
        size_t weight = kind == IRP_FB_UNUSED ? 0 : irp_fb_has(table, i) && kind != IRP_FB_STRING ? 4 : 1;
        *seen += weight;
        if (weight && random_below(&e->seed, *seen) < weight) *chosen = s;
        if (kind == IRP_FB_TABLE || kind == IRP_FB_UNION)
            visit(e, irp_fb_child(table, i), target_type(s), chosen, seen);
        for (uint32_t item = 0; kind == IRP_FB_TABLES && item < irp_fb_count(table, i); item++)
            visit(e, irp_fb_item(table, i, item), target_type(s), chosen, seen);
    }
}

/* Appends zeros, aligned for any scalar, and returns their position. */
static size_t append(editor *e, size_t size) {
    size_t at = e->size + (size_t)irp_padding(e->size, 8);
    memset(e->data + e->size, 0, at + size - e->size);
    e->size = at + size;
    return at;
}

static size_t append_table(editor *e, const irp_fb_type *type) {
    size_t length = 4 + 2 * (size_t)(type ? type->count : 0), vtable = append(e, length),
           table = append(e, 4);
    irp_store(e->data + vtable, length, 2);
    irp_store(e->data + table, table - vtable, 4);
    return table;
}

static void change_number(editor *e, size_t at, const irp_fb_field *field) {
    static const uint32_t floats[] = {0,          1,          0x3c000000, 0x3f800000,
                                      0xbf800000, 0x7f7fffff, 0x7f800000, 0x7fc00000};
    uint64_t value = irp_span_uint((irp_span){e->data, e->size}, at, field->size);
    if (field->flags & IRP_FB_IS_FLOAT)
        value = floats[random_below(&e->seed, IRP_COUNT(floats))];
    else if (random_below(&e->seed, 8) == 0)
        value = random_below(&e->seed, 256); /* any operator, type or options table */
    else
        value = (uint64_t)random_number(&e->seed, (int64_t)value);
    irp_store(e->data + at, value, field->size);
}

/* A vector of another length, which repeats the old one's elements. */
static size_t append_vector(editor *e, irp_span old, unsigned width) {
    size_t count = random_below(&e->seed, MOST_NEW_ITEMS + 1), at = append(e, 4 + count * width + 1);
    irp_store(e->data + at, count, 4);
    for (size_t i = 0; old.len && i < count * width; i++) e->data[at + 4 + i] = old.ptr[i % old.len];
    return at;
}

static size_t append_value(editor *e, site s, irp_span old) {
    const irp_fb_field *field = &s.type->fields[s.number];
    if (field->kind == IRP_FB_VECTOR || field->kind == IRP_FB_STRING)
        return append_vector(e, old, field->size);
    if (field->kind != IRP_FB_TABLES) return append_table(e, target_type(s));
    size_t at = append(e, 8);
    irp_store(e->data + at, 1, 4);
    irp_store(e->data + at + 4, append_table(e, target_type(s)) - (at + 4), 4);
    return at;
}

/* Makes an item refer to another's table, swaps the two, or drops the last. */
static void change_items(editor *e, site s, size_t first, uint32_t count) {
    size_t a = random_below(&e->seed, count), b = random_below(&e->seed, count),
           how = random_below(&e->seed, 3);
    size_t table_a = irp_fb_item(s.table, s.number, (uint32_t)a).offset;
    size_t table_b = irp_fb_item(s.table, s.number, (uint32_t)b).offset;
    if (how == 0) irp_store(e->data + first - 4, count - 1, 4);
    if (how >= 1) irp_store(e->data + first + 4 * a, table_b - (first + 4 * a), 4);
    if (how == 2) irp_store(e->data + first + 4 * b, table_a - (first + 4 * b), 4);
}

static void change_field(editor *e, site s) {
    const irp_fb_field *field = &s.type->fields[s.number];
    uint8_t *slot = e->data + (s.table.fields.ptr - e->data) + 2 * (size_t)s.number;
    bool present = irp_fb_has(s.table, s.number);
    bool is_list = field->kind == IRP_FB_VECTOR || field->kind == IRP_FB_TABLES;
    irp_span old = is_list ? irp_fb_vector(s.table, s.number, field->size) : IRP_EMPTY;
    size_t at = present ? s.table.offset + irp_span_u16(s.table.fields, 2 * (size_t)s.number) : append(e, 8);
    bool removes = present && random_below(&e->seed, 16) == 0;
    irp_store(slot, removes ? 0 : at - s.table.offset, 2);
    if (removes) return;
    size_t count = old.len / field->size, first = count ? (size_t)(old.ptr - e->data) : 0;
    if (field->kind == IRP_FB_INLINE)
        change_number(e, at, field);
    else if (count && field->kind == IRP_FB_TABLES)
        change_items(e, s, first, (uint32_t)count);
    else if (count && random_below(&e->seed, 4) != 0)
        change_number(e, first + random_below(&e->seed, count) * field->size, field);
    else
        irp_store(e->data + at, append_value(e, s, old) - at, 4);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    editor e = {data, size, seed};
    irp_input input = {.bytes = {data, size}};
    bool is_circle = irp_span_is(irp_span_part(input.bytes, 4, 4), irp_circle_schema.identifier);
    const irp_fb_schema *schema = is_circle ? &irp_circle_schema : &irp_tflite_schema;
    irp_checker ck = irp_checker_make(NULL);
    irp_fb_table root;
    site chosen = {0};
    size_t seen = 0;
    if (size + MOST_GROWTH <= max_size && random_below(&e.seed, 8) != 0 &&
        irp_fb_verify(&input, &ck, schema, &root) == IRP_OK)
        visit(&e, root, schema->root, &chosen, &seen);
    if (!chosen.type) return LLVMFuzzerMutate(data, size, max_size);
    change_field(&e, chosen);
    return e.size;
}
