#include "tests/support/flatbuffers_writer.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void *must(void *memory) {
    if (!memory) abort();
    return memory;
}

void fb_give_up(const fb_text *text, const char *why) {
    (void)fprintf(stderr, "FlatBuffers text: %s at '%.60s'\n", why, text->at);
    abort();
}

/* Capacities are powers of two, so they need not be stored. */
static size_t capacity_for(size_t size) {
    size_t capacity = 16;
    while (capacity < size) capacity *= 2;
    return capacity;
}

void fb_append(fb_file *file, const void *bytes, size_t size) {
    if (!file->bytes || capacity_for(file->size) < file->size + size)
        file->bytes = must(realloc(file->bytes, capacity_for(file->size + size)));
    if (bytes) memcpy(file->bytes + file->size, bytes, size);
    if (!bytes) memset(file->bytes + file->size, 0, size);
    file->size += size;
}

static void append_number(fb_file *file, uint64_t number, unsigned size) {
    fb_append(file, NULL, size);
    irp_store(file->bytes + file->size - size, number, size);
}

fb_node *fb_new(const irp_fb_type *type) {
    fb_node *node = must(calloc(1, sizeof *node + (type ? type->count : 1) * sizeof(fb_value)));
    node->type = type;
    return node;
}

static void clear(fb_value *value) {
    for (uint32_t i = 0; i < value->count; i++) fb_free(value->nodes[i]);
    free(value->nodes);
    free(value->data.bytes);
    *value = (fb_value){0};
}

void fb_free(fb_node *node) {
    for (unsigned i = 0; i < (node->type ? node->type->count : 1); i++) clear(&node->values[i]);
    free(node);
}

static fb_node *add_node(fb_value *value, const irp_fb_type *type) {
    value->present = true;
    if ((value->count & (value->count - 1)) == 0)
        value->nodes = must(realloc(value->nodes, (value->count * (size_t)2 + 1) * sizeof(fb_node *)));
    return value->nodes[value->count++] = fb_new(type);
}

static unsigned find_field(const fb_node *node, irp_span name) {
    unsigned i = 0;
    while (i < node->type->count && !(name.len && irp_span_is(name, node->type->fields[i].name))) i++;
    return i;
}

static unsigned field_number(const fb_node *node, const char *name) {
    unsigned number = find_field(node, irp_str(name));
    if (number == node->type->count) fb_give_up(&(fb_text){name}, "no such field");
    return number;
}

fb_value *fb_get(fb_node *node, const char *field) {
    return &node->values[field_number(node, field)];
}

fb_node *fb_open(fb_node *node, const char *field) {
    const irp_fb_field *f = &node->type->fields[field_number(node, field)];
    fb_value *value = fb_get(node, field);
    return f->kind != IRP_FB_TABLES && value->count ? value->nodes[0] : add_node(value, f->table);
}

void fb_put(fb_node *node, const char *field, int64_t number) {
    const irp_fb_field *f = &node->type->fields[field_number(node, field)];
    fb_value *value = fb_get(node, field);
    if (f->kind == IRP_FB_INLINE) clear(value);
    value->present = true;
    append_number(&value->data, (uint64_t)number, f->size);
}

static bool names_match(irp_span loose, const char *name) {
    for (size_t i = 0; i < loose.len; i++)
        if (loose.ptr[i] != '_' && tolower(loose.ptr[i]) != tolower((unsigned char)*name++)) return false;
    return *name == 0;
}

fb_node *fb_choose(fb_node *node, const char *field, irp_span member) {
    unsigned number = field_number(node, field);
    for (unsigned tag = 1; tag <= UINT8_MAX; tag++) {
        const irp_fb_type *type = irp_fb_member(node->type->fields[number].members, tag);
        if (!type || !names_match(member, type->name)) continue;
        fb_put(node, node->type->fields[number - 1].name, tag);
        clear(&node->values[number]);
        return add_node(&node->values[number], type);
    }
    return NULL;
}

static bool next_is(fb_text *text, char c) {
    if (*text->at != c) return false;
    text->at++;
    return true;
}

bool fb_accept(fb_text *text, char c) {
    text->at += strspn(text->at, " \n");
    return next_is(text, c);
}

static irp_span take_until(fb_text *text, const char *stops) {
    irp_span word = {(const uint8_t *)text->at, strcspn(text->at, stops)};
    text->at += word.len;
    return word;
}

irp_span fb_word(fb_text *text) {
    text->at += strspn(text->at, " \n");
    return take_until(text, " \n;,=@[]{}");
}

static void take_string(fb_text *text, fb_file *out) {
    if (!next_is(text, '\'')) {
        irp_span word = take_until(text, " \n;,+}");
        fb_append(out, word.ptr, word.len);
        return;
    }
    while (!next_is(text, '\'')) {
        if (*text->at == 0) fb_give_up(text, "unclosed quote");
        unsigned long byte = (unsigned char)*text->at++;
        if (byte == '\\') {
            if (strspn(text->at, "0123456789abcdefABCDEF") < 2) fb_give_up(text, "expected hex");
            byte = strtoul((char[]){text->at[0], text->at[1], 0}, NULL, 16);
            text->at += 2;
        }
        append_number(out, byte, 1);
    }
}

/* Rounds to nearest. A carry out of the fraction raises the exponent, as it should. */
static uint64_t half_bits(double value) {
    uint64_t sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value)) return sign | (isnan(value) ? 0x7e00 : 0x7c00);
    int exponent = fabs(value) < 0x1p-14 ? -14 : ilogb(value);
    return sign | (((uint64_t)(exponent + 14) << 10) + (uint64_t)rint(ldexp(fabs(value), 10 - exponent)));
}

static uint64_t take_float(fb_text *text, unsigned size) {
    char *end;
    double value = strtod(text->at, &end);
    if (end == text->at) fb_give_up(text, "expected a number");
    text->at = end;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return size == 2 ? half_bits(value) : size == 4 ? irp_f32_bits((float)value) : bits;
}

static uint64_t take_integer(fb_text *text) {
    char *end;
    int64_t number = (int64_t)strtoull(text->at, &end, 0);
    fb_text start = *text;
    text->at = end;
    if (end != start.at) return (uint64_t)number;
    irp_span word = take_until(text, " \n;,+*]}");
    if (irp_span_is(word, "true") || irp_span_is(word, "false")) return irp_span_is(word, "true");
    if (!text->define || !text->define(text, word, &number)) fb_give_up(&start, "expected a number");
    return (uint64_t)number;
}

static void take_run(fb_text *text, const char *type, fb_file *out) {
    unsigned size = (unsigned)strtoul(type + 1, NULL, 10) / 8;
    if (size == 0 || size > 8) fb_give_up(text, "state a type of whole bytes, as in u8:");
    do {
        uint64_t bits = type[0] == 'f' ? take_float(text, size) : take_integer(text);
        for (uint64_t n = next_is(text, '*') ? take_integer(text) : 1; n > 0; n--)
            append_number(out, bits, size);
    } while (next_is(text, ','));
}

void fb_take_values(fb_text *text, const char *type, fb_file *out) {
    if (strchr(" \n;]}", *text->at)) return;
    do {
        const char *stated = text->at;
        size_t length = strspn(stated, "fiu123468tex");
        bool is_stated = stated[length] == ':';
        if (is_stated) text->at += length + 1;
        if (is_stated && stated[0] == 't')
            take_string(text, out);
        else
            take_run(text, is_stated ? stated : type, out);
    } while (next_is(text, '+'));
}

static void take_fields(fb_text *text, fb_node *node, char end) {
    while (!fb_accept(text, end))
        if (!fb_take_field(text, node)) fb_give_up(text, "no such field");
}

static void take_table(fb_text *text, fb_node *node) {
    if (!node || !next_is(text, '{')) fb_give_up(text, "expected a table");
    take_fields(text, node, '}');
}

static void take_value(fb_text *text, fb_node *node, const irp_fb_field *field, fb_value *value) {
    char type[8];
    (void)snprintf(type, sizeof type, "%c%u", field->flags & IRP_FB_IS_FLOAT ? 'f' : 'i', field->size * 8U);
    value->present = true;
    if (field->kind == IRP_FB_UNION) {
        take_table(text, fb_choose(node, field->name, fb_word(text)));
    } else if (field->kind == IRP_FB_STRING) {
        take_string(text, &value->data);
    } else if (field->kind == IRP_FB_STRINGS) {
        do take_string(text, &add_node(value, NULL)->values[0].data);
        while (next_is(text, ','));
    } else if (field->kind != IRP_FB_TABLES) {
        fb_take_values(text, type, &value->data);
    }
}

bool fb_take_field(fb_text *text, fb_node *node) {
    const char *start = text->at;
    unsigned number = find_field(node, fb_word(text));
    if (number == node->type->count) return text->at = start, false;
    const irp_fb_field *field = &node->type->fields[number];
    fb_value *value = &node->values[number];
    if (next_is(text, '@')) {
        uint64_t index = take_integer(text);
        take_table(text, index < value->count ? value->nodes[index] : NULL);
    } else if (next_is(text, '=')) {
        clear(value);
        bool removes = text->at[0] == '-' && strchr(" \n;}", text->at[1]);
        text->at += removes;
        if (!removes) take_value(text, node, field, value);
    } else {
        take_table(text, fb_open(node, field->name));
    }
    return true;
}

/* Pads so that the byte `ahead` bytes on is aligned, and returns the position. */
static size_t align(fb_file *file, size_t alignment, size_t ahead) {
    fb_append(file, NULL, (size_t)irp_padding(file->size + ahead, alignment));
    return file->size;
}

static void link_to(fb_file *file, size_t from, size_t target) {
    irp_store(file->bytes + from, target - from, 4);
}

static size_t encode_vector(fb_file *file, fb_file data, unsigned width, bool is_string) {
    size_t start = align(file, is_string ? 4 : 16, 4);
    append_number(file, data.size / width, 4);
    fb_append(file, data.bytes, data.size);
    fb_append(file, NULL, is_string);
    return start;
}

static size_t encode_table(fb_file *file, const fb_node *node);

static size_t encode_value(fb_file *file, const irp_fb_field *field, const fb_value *value) {
    if (field->kind == IRP_FB_VECTOR || field->kind == IRP_FB_STRING)
        return encode_vector(file, value->data, field->size, field->kind == IRP_FB_STRING);
    if (field->kind == IRP_FB_TABLE || field->kind == IRP_FB_UNION)
        return encode_table(file, value->nodes[0]);
    size_t start = encode_vector(file, (fb_file){NULL, value->count * (size_t)4}, 4, false);
    for (size_t i = 0; i < value->count; i++) {
        const fb_node *item = value->nodes[i];
        size_t target =
            item->type ? encode_table(file, item) : encode_vector(file, item->values[0].data, 1, true);
        link_to(file, start + 4 + 4 * i, target);
    }
    return start;
}

/* Its vtable, then the table, then what it refers to, since offsets point forwards. */
static size_t encode_table(fb_file *file, const fb_node *node) {
    const irp_fb_field *fields = node->type->fields;
    size_t count = node->type->count, vtable = align(file, 2, 0);
    append_number(file, 4 + 2 * count, 2);
    fb_append(file, NULL, 2 + 2 * count);
    size_t table = align(file, 4, 0);
    append_number(file, table - vtable, 4);
    for (size_t i = 0; i < count; i++) {
        if (!node->values[i].present) continue;
        bool is_inline = fields[i].kind == IRP_FB_INLINE;
        size_t at = align(file, is_inline ? fields[i].alignment : 4, 0);
        irp_store(file->bytes + vtable + 4 + 2 * i, at - table, 2);
        fb_append(file, node->values[i].data.size && is_inline ? node->values[i].data.bytes : NULL,
                  is_inline ? node->values[i].data.size : 4);
    }
    irp_store(file->bytes + vtable + 2, file->size - table, 2);
    for (size_t i = 0; i < count; i++) {
        if (!node->values[i].present || fields[i].kind == IRP_FB_INLINE) continue;
        size_t at = table + irp_span_u16((irp_span){file->bytes, file->size}, vtable + 4 + 2 * i);
        link_to(file, at, encode_value(file, &fields[i], &node->values[i]));
    }
    return table;
}

fb_file fb_encode(const fb_node *root, const char *identifier) {
    fb_file file = {0};
    fb_append(&file, NULL, 4);
    if (identifier) fb_append(&file, identifier, 4);
    link_to(&file, 0, encode_table(&file, root));
    file.bytes = must(realloc(file.bytes, file.size)); /* so that a sanitizer sees where it ends */
    return file;
}

fb_file fb_write(const irp_fb_schema *schema, const char *text) {
    fb_node *root = fb_new(schema->root);
    take_fields(&(fb_text){text}, root, 0);
    fb_file file = fb_encode(root, schema->identifier);
    fb_free(root);
    return file;
}
