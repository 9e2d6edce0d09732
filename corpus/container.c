/* The C rules, and the F rules as they concern .irp files. */
#include "corpus/cases.h"

/* The smallest model: a graph with nothing in it. */
#define EMPTY "end;"
#define SCALAR "input x f32[]; end x;"
#define BYTE "constant k u8[1]; end k;"
#define QUANTIZED "input x i8[2] per-tensor=0.5/0; end x;"
/* Field `field` of entry `index` of the section table. */
#define SET_ENTRY(index, field, width, value) \
    SET_FILE(IRP_HEADER_BYTES + (index)*IRP_SECTION_BYTES + IRP_SECTION_##field, width, value)

const corpus_case corpus_container[] = {
    {"F003-cut-in-header", EMPTY, {RESIZE_TO(40)}},
    {"F003-cut-in-tables", EMPTY, {RESIZE_BY(-1)}, .unsealed = true},
    {"F003-cut-in-weights", RECIPE_WEIGHTS, {RESIZE_BY(-4096)}, .unsealed = true},
    {"F004-high-bit-stripped", EMPTY, {SET_FILE(0, 1, 0x09)}, .unsealed = true},
    {"F006-irp-named-onnx.onnx", EMPTY},

    {"C001-last-byte", EMPTY, {SET_FILE(7, 1, 'x')}},
    {"C002-changed-version", EMPTY, {SET_FILE(IRP_HEADER_MAJOR, 2, 2)}, .unsealed = true},
    {"C003-major-2", EMPTY, {SET_FILE(IRP_HEADER_MAJOR, 2, 2)}},
    {"C004-trailing-byte", EMPTY, {RESIZE_BY(1)}},
    {"C004-head-past-file", EMPTY, {ADD_FILE(IRP_HEADER_HEAD_SIZE, 8, 64)}},
    {"C004-head-inside-header", EMPTY, {SET_FILE(IRP_HEADER_HEAD_SIZE, 8, 0)}},
    {"C004-head-unaligned", EMPTY, {ADD_FILE(IRP_HEADER_HEAD_SIZE, 8, -8)}},
    {"C005-changed-name", SCALAR, {SET_RECORD(TENSOR_NAMES, 0, 0, 1, 'y')}, .unsealed = true},
    {"C006-section-table-past-head", EMPTY, {SET_FILE(IRP_HEADER_SECTION_COUNT, 4, IRP_MAX_SECTIONS)}},
    {"C006-offset-past-head", EMPTY, {SET_SECTION(GRAPHS, IRP_SECTION_OFFSET, 8, 1 << 20)}},
    {"C006-length-wraps", EMPTY, {SET_SECTION(ENTRY_NAMES, IRP_SECTION_LENGTH, 8, -8)}},
    {"C007-overlap", EMPTY, {ADD_SECTION(ENTRIES, IRP_SECTION_OFFSET, 8, -8)}},
    {"C007-gap", EMPTY, {ADD_SECTION(ENTRY_NAMES, IRP_SECTION_OFFSET, 8, 8)}},
    {"C007-unaligned", EMPTY, {ADD_SECTION(ENTRIES, IRP_SECTION_OFFSET, 8, -4)}},
    {"C007-kind-twice", EMPTY, {ADD_SECTION(ENTRY_NAMES, IRP_SECTION_KIND, 4, -1)}},
    {"C007-kind-0", EMPTY, {SET_ENTRY(0, KIND, 4, 0)}},
    {"C007-unclaimed-block",
     EMPTY,
     {RESIZE_BY(64), ADD_FILE(IRP_HEADER_FILE_SIZE, 8, 64), ADD_FILE(IRP_HEADER_HEAD_SIZE, 8, 64)}},
    {"C008-part-of-a-record", EMPTY, {ADD_SECTION(GRAPHS, IRP_SECTION_LENGTH, 8, -1)}},
    {"C008-empty", EMPTY, {SET_SECTION(ENTRY_NAMES, IRP_SECTION_LENGTH, 8, 0)}},
    {"C009-required", EMPTY "extra 1000 x;", {SET_ENTRY(3, FLAGS, 4, IRP_SECTION_REQUIRED)}},
    {"C010-header", EMPTY, {SET_FILE(IRP_HEADER_RESERVED, 1, 1)}},
    {"C010-section-flag", EMPTY, {SET_SECTION(GRAPHS, IRP_SECTION_FLAGS, 4, 3)}},
    {"C010-known-section-optional", EMPTY, {SET_SECTION(GRAPHS, IRP_SECTION_FLAGS, 4, 0)}},
    {"C010-after-section", EMPTY, {SET_RECORD(GRAPHS, 1, 0, 1, 1)}},
    {"C010-after-tables", EMPTY, {SET_RECORD(ENTRY_NAMES, 8, 0, 1, 1)}},
    {"C010-after-inline-buffer", BYTE, {SET_RECORD(DATA, 7, 0, 1, 1)}},
    {"C010-after-weights", RECIPE_WEIGHTS, {ADD_WEIGHTS(4097, 1)}},
    {"C010-slot-of-constant", BYTE, {SET_RECORD(TENSORS, 0, IRP_TENSOR_SLOT, 4, 1)}},
    {"C010-quantization-reserved", QUANTIZED, {SET_RECORD(QUANTS, 0, IRP_QUANT_RESERVED, 2, 1)}},
    {"C010-block-size-per-tensor", QUANTIZED, {SET_RECORD(QUANTS, 0, IRP_QUANT_BLOCK_SIZE, 4, 1)}},
    {"C010-axis-per-tensor", QUANTIZED, {SET_RECORD(QUANTS, 0, IRP_QUANT_AXIS, 1, 1)}},
    {"C011-graph-overshoots", SCALAR, {SET_RECORD(GRAPHS, 0, 4 * IRP_TABLE_TENSORS, 4, 2)}},
    {"C011-huge-count", RECIPE_RELU, {SET_RECORD(NODES, 0, IRP_NODE_OPERANDS_END, 4, UINT32_MAX)}},
    {"C011-end-falls",
     "input x f32[]; input y f32[]; input z f32[]; end;",
     {SET_RECORD(TENSORS, 1, IRP_TENSOR_NAME_END, 4, 0)}},
    {"C011-unclaimed-record", "input x f32[2]; end x;", {SET_RECORD(TENSORS, 0, IRP_TENSOR_DIMS_END, 4, 0)}},
    {"C011-more-outputs-than-operands", RECIPE_RELU, {SET_RECORD(NODES, 0, IRP_NODE_OUTPUT_COUNT, 2, 3)}},
    {"C011-two-quantizations",
     "input x i8[] per-tensor=1/0; input y i8[] per-tensor=1/0; end;",
     {SET_RECORD(TENSORS, 0, IRP_TENSOR_QUANT_END, 4, 2)}},
    {"C012-offset", BYTE, {SET_RECORD(BUFFERS, 0, IRP_BUFFER_OFFSET, 8, 1)}},
    {"C012-size-wraps", BYTE, {SET_RECORD(BUFFERS, 0, IRP_BUFFER_SIZE, 8, -1)}},
    {"C012-past-region", BYTE, {SET_RECORD(BUFFERS, 0, IRP_BUFFER_SIZE, 8, 9)}},
    {"C012-first-piece", BYTE, {SET_RECORD(BUFFERS, 0, IRP_BUFFER_FIRST_PIECE, 8, 1)}},
    {"C012-unclaimed-weights", EMPTY, {RESIZE_BY(64), ADD_FILE(IRP_HEADER_FILE_SIZE, 8, 64)}},
    {"C013-changed-weight", RECIPE_WEIGHTS, {ADD_WEIGHTS(100, 1)}, .unsealed = true},
    {"C014-rank-17",
     "input x f32[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]; input y f32[1]; end;",
     {SET_RECORD(TENSORS, 0, IRP_TENSOR_DIMS_END, 4, IRP_MAX_RANK + 1)}},
    {NULL},
};
