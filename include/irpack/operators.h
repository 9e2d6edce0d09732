/* Operator codes. A code keeps its meaning for good; spec/operators.md defines each. */
#ifndef IRPACK_OPERATORS_H
#define IRPACK_OPERATORS_H

/* Calls X(NAME, code) for each. Later releases add rows. */
#define IRP_OPERATORS(X) \
    /* Structure: 1 to 15. */ \
    X(CUSTOM, 1) \
    X(DENSIFY, 2) \
    X(RASTER, 3) \
    X(IF, 4) \
    X(LOOP, 5) \
    X(SCAN, 6) \
    X(WHILE, 7) \
    X(CALL_ONCE, 8) \
    X(DENSIFY_LEVELS, 9) \
    X(RESOURCE, 10) \
    X(READ_RESOURCE, 11) \
    X(WRITE_RESOURCE, 12) \
    /* Element by element: 16 to 95. */ \
    X(ABS, 16) \
    X(NEG, 17) \
    X(SIGN, 18) \
    X(FLOOR, 19) \
    X(CEIL, 20) \
    X(ROUND, 21) \
    X(SQRT, 22) \
    X(RECIPROCAL, 23) \
    X(EXP, 24) \
    X(LOG, 25) \
    X(ERF, 26) \
    X(SIN, 27) \
    X(COS, 28) \
    X(TANH, 29) \
    X(SIGMOID, 30) \
    X(RELU, 31) \
    X(LEAKY_RELU, 32) \
    X(PRELU, 33) \
    X(ELU, 34) \
    X(SELU, 35) \
    X(GELU, 36) \
    X(SOFTPLUS, 37) \
    X(HARD_SIGMOID, 38) \
    X(HARD_SWISH, 39) \
    X(CLIP, 40) \
    X(NOT, 41) \
    X(IS_NAN, 42) \
    X(IS_INF, 43) \
    X(CAST, 44) \
    X(CAST_LIKE, 45) \
    X(IDENTITY, 46) \
    X(DROPOUT, 47) \
    X(ADD, 64) \
    X(SUB, 65) \
    X(MUL, 66) \
    X(DIV, 67) \
    X(MOD, 68) \
    X(POW, 69) \
    X(MIN, 70) \
    X(MAX, 71) \
    X(SUM, 72) \
    X(MEAN, 73) \
    X(EQUAL, 74) \
    X(LESS, 75) \
    X(LESS_OR_EQUAL, 76) \
    X(GREATER, 77) \
    X(GREATER_OR_EQUAL, 78) \
    X(AND, 79) \
    X(OR, 80) \
    X(XOR, 81) \
    X(WHERE, 82) \
    /* Reductions, normalization and recurrence: 96 to 127. */ \
    X(REDUCE_SUM, 96) \
    X(REDUCE_MEAN, 97) \
    X(REDUCE_MAX, 98) \
    X(REDUCE_MIN, 99) \
    X(REDUCE_PROD, 100) \
    X(REDUCE_L2, 101) \
    X(ARG_MAX, 106) \
    X(ARG_MIN, 107) \
    X(CUM_SUM, 108) \
    X(TOP_K, 109) \
    X(SOFTMAX, 110) \
    X(LOG_SOFTMAX, 111) \
    X(BATCH_NORMALIZATION, 112) \
    X(INSTANCE_NORMALIZATION, 113) \
    X(LAYER_NORMALIZATION, 114) \
    X(LRN, 115) \
    X(LSTM, 120) \
    X(GRU, 121) \
    X(SEQUENCE_LSTM, 122) \
    X(SVDF, 123) \
    /* Windows and matrices: 128 to 159. */ \
    X(CONV, 128) \
    X(CONV_TRANSPOSE, 129) \
    X(MAX_POOL, 130) \
    X(AVERAGE_POOL, 131) \
    X(GLOBAL_AVERAGE_POOL, 132) \
    X(GLOBAL_MAX_POOL, 133) \
    X(RESIZE, 134) \
    X(GEMM, 136) \
    X(MAT_MUL, 137) \
    X(QLINEAR_CONV, 138) \
    X(CONV_INTEGER, 139) \
    X(QLINEAR_MAT_MUL, 140) \
    X(MAT_MUL_INTEGER, 141) \
    /* Shapes and data movement: 160 to 207. */ \
    X(CONSTANT_OF_SHAPE, 160) \
    X(SHAPE, 161) \
    X(SIZE, 162) \
    X(RANGE, 163) \
    X(RESHAPE, 164) \
    X(FLATTEN, 165) \
    X(SQUEEZE, 166) \
    X(UNSQUEEZE, 167) \
    X(TRANSPOSE, 168) \
    X(CONCAT, 169) \
    X(SPLIT, 170) \
    X(SLICE, 171) \
    X(PAD, 172) \
    X(TILE, 173) \
    X(EXPAND, 174) \
    X(GATHER, 175) \
    X(GATHER_ELEMENTS, 176) \
    X(GATHER_ND, 177) \
    X(SCATTER_ND, 178) \
    X(ONE_HOT, 179) \
    X(TRILU, 180) \
    X(DEPTH_TO_SPACE, 181) \
    X(SPACE_TO_DEPTH, 182) \
    X(RELAYOUT, 183) \
    /* Quantization: 208 to 223. */ \
    X(QUANTIZE_LINEAR, 208) \
    X(DEQUANTIZE_LINEAR, 209) \
    X(DYNAMIC_QUANTIZE_LINEAR, 210) \
    X(QUANTIZE_ROWS, 211)

#define IRP_OP_ENUMERATOR(name, code) IRP_OP_##name = (code),
typedef enum { IRP_OPERATORS(IRP_OP_ENUMERATOR) IRP_OP_MAX_CODE = 0xFFFF } irp_op;
#undef IRP_OP_ENUMERATOR

/* The first attributes of a Custom node say what it was in its source. Its own follow, sorted by name. */
enum { IRP_CUSTOM_FORMAT, IRP_CUSTOM_DOMAIN, IRP_CUSTOM_NAME, IRP_CUSTOM_VERSION, IRP_CUSTOM_OWN };

#endif
