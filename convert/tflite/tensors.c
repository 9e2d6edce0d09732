/* A Tensor table: its type, its shape and its data. */
#include "convert/tflite/importer.h"

enum { CIRCLE_UINT4 = -1 };

/* By TensorType. */
static const uint8_t elements[] = {IRP_F32,  IRP_F16,      IRP_I32,    IRP_U8,       IRP_I64,   IRP_STRING,
                                   IRP_BOOL, IRP_I16,      IRP_C64,    IRP_I8,       IRP_F64,   IRP_C128,
                                   IRP_U64,  IRP_RESOURCE, IRP_OPAQUE, IRP_U32,      IRP_U16,   IRP_I4,
                                   IRP_BF16, IRP_I2,       IRP_U4,     IRP_F8E4M3FN, IRP_F8E5M2};

irp_span irp_tflite_tensor_name(const tfl_import *import, uint32_t index) {
    irp_fb_table table = irp_fb_item(import->subgraph, TFL_GRAPH_TENSORS, index);
    irp_span name = tfl_string(table, TFL_TENSOR_NAME);
    /* Even an empty name has an address of its own, by which a finding about a result is traced. */
    return name.len || !irp_fb_is_present(table) ? name
                                                 : (irp_span){irp_fb_file(table).ptr + table.offset, 0};
}

void irp_tflite_place_tensor(const tfl_import *import, uint32_t index) {
    irp_place *place = &import->base.ck->place;
    place->tensor = index;
    place->tensor_name = index == IRP_NONE ? IRP_EMPTY : irp_tflite_tensor_name(import, index);
}

static irp_status read_element(const tfl_import *import, irp_fb_table table, uint8_t *element) {
    int code = (int)irp_fb_int(table, TFL_TENSOR_TYPE, 1, 0);
    IRP_REQUIRE(import->base.ck, code >= 0 || import->is_circle, ENUM, "tensor type %d is not defined", code);
    IRP_REQUIRE(import->base.ck, code >= CIRCLE_UINT4 && code < (int)IRP_COUNT(elements), ELEMENT_KNOWN,
                "tensor type %d is not known to this release", code);
    *element = code == CIRCLE_UINT4 ? IRP_U4 : elements[code];
    return IRP_OK;
}

static irp_status read_shape(irp_checker *ck, irp_fb_table table, irp_type *type) {
    irp_span shape = tfl_ints(table, TFL_TENSOR_SHAPE);
    uint32_t rank = irp_index_count(shape);
    IRP_REQUIRE(ck, rank <= IRP_MAX_RANK, LIMIT, "rank is %" PRIu32 "; the limit is %d", rank, IRP_MAX_RANK);
    type->rank = (int16_t)rank;
    for (uint32_t i = 0; i < rank; i++) {
        type->dim[i] = irp_fb_i32_at(shape, i);
        IRP_REQUIRE(ck, type->dim[i] >= 0, DIMENSION, "dimension %" PRIu32 " is %" PRId64, i, type->dim[i]);
    }
    return irp_check_type(ck, type, 0);
}

/* An input's signature tells the caller what to pass. Of any other, runtimes read only the -1s, and tools
 * that rewrite a graph leave the rest stale. */
static irp_status check_input_signature(irp_checker *ck, irp_fb_table table, const irp_type *type) {
    irp_span signature = tfl_ints(table, TFL_TENSOR_SIGNATURE);
    uint32_t count = irp_index_count(signature);
    IRP_REQUIRE(ck, count == 0 || count == (uint32_t)type->rank, DIMENSION,
                "its shape has %d dimensions, and its shape_signature %" PRIu32, type->rank, count);
    for (uint32_t i = 0; i < count; i++) {
        int32_t meant = irp_fb_i32_at(signature, i);
        IRP_REQUIRE(ck, meant == type->dim[i] || meant == IRP_UNKNOWN, DIMENSION,
                    "dimension %" PRIu32 " is %" PRId64 " in its shape, but %" PRId32
                    " in its shape_signature",
                    i, type->dim[i], meant);
    }
    return IRP_OK;
}

irp_status irp_tflite_read_tensor(tfl_import *import, uint32_t index, tfl_tensor *tensor) {
    irp_fb_table table = irp_fb_item(import->subgraph, TFL_GRAPH_TENSORS, index);
    *tensor = (tfl_tensor){table, irp_tflite_tensor_name(import, index),
                           .is_variable = tfl_byte(table, TFL_TENSOR_IS_VARIABLE) != 0,
                           .is_sparse = irp_fb_has(table, TFL_TENSOR_SPARSITY)};
    IRP_TRY(irp_spend_work(&import->base, tensor->name.len + tfl_pair_bytes(table)));
    IRP_TRY(read_element(import, table, &tensor->type.element));
    IRP_TRY(read_shape(import->base.ck, table, &tensor->type));
    if (import->base.slots[index].is_input)
        IRP_TRY(check_input_signature(import->base.ck, table, &tensor->type));
    if (tensor->type.rank == 4) tensor->type.layout = import->base.slots[index].layout;
    IRP_TRY(irp_tflite_find_data(import, tensor));
    IRP_REQUIRE(import->base.ck, !tensor->is_variable || tensor->data.size == 0, FIELD,
                "it is a variable, yet has %" PRIu64 " bytes of data", tensor->data.size);
    return IRP_OK;
}

bool irp_tflite_holds_integers(const tfl_import *import, irp_fb_table table) {
    uint8_t element;
    return read_element(import, table, &element) == IRP_OK &&
           irp_element_in(element, IRP_INTEGERS | IRP_SMALL_INTEGERS);
}

uint64_t irp_tflite_arena_bytes(tfl_import *import, irp_fb_table table) {
    tfl_tensor tensor = {table};
    bool is_sound = read_element(import, table, &tensor.type.element) == IRP_OK &&
                    read_shape(import->base.ck, table, &tensor.type) == IRP_OK &&
                    irp_tflite_find_data(import, &tensor) == IRP_OK;
    return is_sound && !tensor.data.size ? irp_byte_size(&tensor.type) : 0;
}
