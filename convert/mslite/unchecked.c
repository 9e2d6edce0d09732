/* What has no rule becomes a Custom node, which keeps the fields of its table under the schema's names. */
#include "convert/mslite/importer.h"

enum { MAX_ATTRIBUTES = 40 /* GenOP has 32 fields */, VEC_DATA = 0 };

typedef struct {
    ms_import *import;
    irp_attribute at[MAX_ATTRIBUTES];
    irp_vector values[MAX_ATTRIBUTES];
    uint32_t count;
} attribute_list;

static void append(attribute_list *list, irp_span bytes) {
    if (irp_mslite_spend(list->import, bytes.len))
        irp_builder_append(list->import->builder, &list->values[list->count - 1], bytes);
}

static void append_number(attribute_list *list, int64_t number, unsigned width) {
    uint8_t bytes[8];
    irp_store(bytes, (uint64_t)number, width);
    append(list, (irp_span){bytes, width});
}

static void add(attribute_list *list, const char *name, irp_attribute_kind kind, irp_span value) {
    list->at[list->count++] = (irp_attribute){irp_str(name), kind};
    append(list, value);
}

static void add_int(attribute_list *list, const char *name, int64_t number) {
    add(list, name, IRP_ATTR_INT, IRP_EMPTY);
    append_number(list, number, 8);
}

/* A list of strings: the bytes of each field of each table in turn, empty where one is absent. */
static void add_tables(attribute_list *list, const char *name, irp_fb_table owner, unsigned number,
                       const irp_fb_type *type) {
    add(list, name, IRP_ATTR_STRINGS, IRP_EMPTY);
    for (uint32_t i = 0; i < irp_fb_count(owner, number) && ms_going(list->import); i++) {
        irp_fb_table item = irp_fb_item(owner, number, i);
        for (unsigned f = 0; f < type->count; f++) {
            unsigned size = type->fields[f].size;
            bool is_scalar = type->fields[f].kind == IRP_FB_INLINE && irp_fb_has(item, f);
            irp_span bytes = type->fields[f].kind == IRP_FB_INLINE ? IRP_EMPTY : irp_fb_vector(item, f, size);
            append_number(list, is_scalar ? size : (int64_t)bytes.len, 4);
            append(list, bytes);
            if (is_scalar) append_number(list, irp_fb_int(item, f, size, 0), size);
        }
    }
}

static void add_field(attribute_list *list, irp_fb_table table, unsigned number, const irp_fb_field *field) {
    bool is_float = field->flags & IRP_FB_IS_FLOAT;
    if (!irp_fb_has(table, number)) return;
    if (field->kind == IRP_FB_INLINE) {
        add(list, field->name, is_float ? IRP_ATTR_FLOAT : IRP_ATTR_INT, IRP_EMPTY);
        append_number(list, irp_fb_int(table, number, field->size, 0), is_float ? 4 : 8);
    } else if (field->kind == IRP_FB_TABLE) { /* a Vec2D */
        add_tables(list, field->name, irp_fb_child(table, number), VEC_DATA,
                   field->table->fields[VEC_DATA].table);
    } else if (field->kind == IRP_FB_TABLES) {
        add_tables(list, field->name, table, number, field->table);
    } else if (field->size == 4 && !is_float) {
        irp_span ints = irp_fb_vector(table, number, 4);
        add(list, field->name, IRP_ATTR_INTS, IRP_EMPTY);
        for (uint32_t i = 0; i < irp_index_count(ints); i++) append_number(list, irp_fb_i32_at(ints, i), 8);
    } else {
        irp_attribute_kind numbers = is_float ? IRP_ATTR_FLOATS : IRP_ATTR_INTS;
        add(list, field->name, field->size == 1 ? IRP_ATTR_STRING : numbers,
            irp_fb_vector(table, number, field->size));
    }
}

static void begin(attribute_list *list, const char *domain, const char *name) {
    add(list, "", IRP_ATTR_STRING, irp_str("mslite"));
    add(list, "", IRP_ATTR_STRING, irp_str(domain));
    add(list, "", IRP_ATTR_STRING, irp_str(name));
    add_int(list, "", 0);
}

static void emit_and_free(attribute_list *list, irp_emission node) {
    ms_import *import = list->import;
    irp_attribute sorted[MAX_ATTRIBUTES];
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t rank = i < IRP_CUSTOM_OWN ? i : IRP_CUSTOM_OWN;
        for (uint32_t other = IRP_CUSTOM_OWN; other < list->count; other++)
            rank += irp_span_compare(list->at[other].name, list->at[i].name) < 0;
        sorted[rank] = (irp_attribute){list->at[i].name, list->at[i].kind, irp_vector_span(&list->values[i])};
    }
    node.attributes = sorted;
    node.attribute_count = list->count;
    irp_emit(import->draft, import->ck, &node);
    for (uint32_t i = 0; i < list->count; i++) irp_vector_free(&import->builder->allocator, &list->values[i]);
}

void irp_mslite_add_unchecked(const ms_node *node) {
    attribute_list list = {node->import};
    begin(&list, "", node->type->name);
    for (unsigned f = 0; f < node->type->count; f++)
        add_field(&list, node->options, f, &node->type->fields[f]);
    if (node->quant_type) add_int(&list, "quantType", node->quant_type);
    uint32_t count = irp_index_count(node->outputs);
    /* The runtime infers these sizes again, so nothing may be proved by them. */
    for (uint32_t r = 0; r < count; r++)
        for (int i = 0; i < node->results[r].declared.rank; i++)
            node->results[r].declared.dim[i] = IRP_UNKNOWN;
    emit_and_free(&list, (irp_emission){IRP_OP_CUSTOM,
                                        node->name,
                                        {irp_str(node->type->name), node->index},
                                        node->operands,
                                        .results = node->results,
                                        .result_count = count});
}

void irp_mslite_add_decoder(ms_import *import, irp_fb_table tensor, uint32_t stored, irp_result *result) {
    static const unsigned kept[] = {MS_TENSOR_TYPE,     MS_TENSOR_FORMAT,  MS_TENSOR_QUANT,
                                    MS_TENSOR_CLUSTERS, MS_TENSOR_HUFFMAN, MS_TENSOR_COMPRESSION};
    const irp_fb_field *fields = irp_mslite_schema.root->fields[MS_MODEL_TENSORS].table->fields;
    attribute_list list = {import};
    begin(&list, "tensor", "DecodeWeights");
    for (size_t i = 0; i < IRP_COUNT(kept); i++) add_field(&list, tensor, kept[i], &fields[kept[i]]);
    emit_and_free(&list, (irp_emission){IRP_OP_CUSTOM,
                                        IRP_EMPTY,
                                        {irp_str("DecodeWeights"), import->ck->place.node},
                                        {&stored, 1},
                                        .results = result,
                                        .result_count = 1});
}
