/* The table of builtin operators, and enforcing a row before its translator runs. */
#include "convert/tflite/ops/families.h"

#define REALS (IRP_TFL_REAL | IRP_TFL_SAME_TYPE)
#define UNARY IRP_TFL_SAME_TYPE
#define BINARY (IRP_TFL_SAME_TYPE | IRP_TFL_PAIR)
#define PAIR IRP_TFL_PAIR
#define MOVES IRP_TFL_MOVES
#define STRICT (IRP_TFL_MOVES | IRP_TFL_STRICT)
#define RAW IRP_TFL_RAW
#define OPTIONS IRP_TFL_NEEDS_OPTIONS
#define SHORT_INDICES IRP_TFL_SHORT_INDICES
#define NO_OUTPUT IRP_TFL_NO_OUTPUT
#define MANY IRP_TFL_MANY
#define IN(index) (1U << (index))
#define COMPLEX (IRP_T(C64) | IRP_T(C128))
#define SHORT (IRP_T(U8) | IRP_T(I8) | IRP_T(I16))
#define IMAGES(...) .layouts = {__VA_ARGS__}, .output_layout = IRP_NHWC

/* clang-format off */
#define UNSORTED_SEGMENTS \
    irp_tfl_unsorted_segments, .inputs = {3, 3}, .flags = UNARY | RAW, .indices = IN(1) | IN(2)
#define STABLEHLO irp_tfl_stablehlo_binary, .inputs = {2, 2}, .flags = BINARY | RAW

/* Each row is an object of its own, so that a build links only those that it has chosen. One that is not
 * defined below stays all zeros. */
#define DECLARE_ROW(name) static const tfl_builtin row_##name;
TFL_BUILTINS(DECLARE_ROW)
#define BUILTIN(name, ...) static const tfl_builtin row_##name = {__VA_ARGS__}

/* Element by element. */
BUILTIN(ADD, irp_tfl_arithmetic, .inputs = {2, 2}, .options = 11, .flags = BINARY, .op = IRP_OP_ADD);
BUILTIN(SUB, irp_tfl_arithmetic, .inputs = {2, 2}, .options = 28, .flags = BINARY, .op = IRP_OP_SUB);
BUILTIN(MUL, irp_tfl_arithmetic, .inputs = {2, 2}, .options = 21, .flags = BINARY, .op = IRP_OP_MUL,
    .declined = COMPLEX);
BUILTIN(DIV, irp_tfl_arithmetic, .inputs = {2, 2}, .options = 29, .flags = BINARY, .op = IRP_OP_DIV);
BUILTIN(POW, irp_tfl_direct, .inputs = {2, 2}, .flags = BINARY, .op = IRP_OP_POW);
BUILTIN(FLOOR_DIV, irp_tfl_floor_div, .inputs = {2, 2}, .flags = BINARY | RAW, .extent = {12});
BUILTIN(FLOOR_MOD, irp_tfl_floor_mod, .inputs = {2, 2}, .flags = BINARY | RAW, .extent = {12});
BUILTIN(SQUARED_DIFFERENCE, irp_tfl_squared_difference, .inputs = {2, 2}, .flags = BINARY);
BUILTIN(MAXIMUM, irp_tfl_extreme, .inputs = {2, 2}, .flags = PAIR | MOVES, .op = IRP_OP_MAX);
BUILTIN(MINIMUM, irp_tfl_extreme, .inputs = {2, 2}, .flags = PAIR | MOVES, .op = IRP_OP_MIN);
BUILTIN(ADD_N, irp_tfl_add_n, .inputs = {2, MANY}, .flags = UNARY, .extent = {.per_operand = 1});
BUILTIN(EQUAL, irp_tfl_direct, .inputs = {2, 2}, .flags = PAIR, .op = IRP_OP_EQUAL);
BUILTIN(NOT_EQUAL, irp_tfl_not_equal, .inputs = {2, 2}, .flags = PAIR);
BUILTIN(LESS, irp_tfl_direct, .inputs = {2, 2}, .flags = PAIR, .op = IRP_OP_LESS);
BUILTIN(LESS_EQUAL, irp_tfl_direct, .inputs = {2, 2}, .flags = PAIR, .op = IRP_OP_LESS_OR_EQUAL);
BUILTIN(GREATER, irp_tfl_direct, .inputs = {2, 2}, .flags = PAIR, .op = IRP_OP_GREATER);
BUILTIN(GREATER_EQUAL, irp_tfl_direct, .inputs = {2, 2}, .flags = PAIR, .op = IRP_OP_GREATER_OR_EQUAL);
BUILTIN(LOGICAL_AND, irp_tfl_direct, .inputs = {2, 2}, .op = IRP_OP_AND);
BUILTIN(LOGICAL_OR, irp_tfl_direct, .inputs = {2, 2}, .op = IRP_OP_OR);
BUILTIN(LOGICAL_NOT, irp_tfl_direct, .inputs = {1, 1}, .op = IRP_OP_NOT);
BUILTIN(SELECT, irp_tfl_select, .inputs = {3, 3}, .flags = PAIR | MOVES, .data = 1);
BUILTIN(SELECT_V2, irp_tfl_select_v2, .inputs = {3, 3}, .flags = PAIR | MOVES, .data = 1);
BUILTIN(ABS, irp_tfl_direct, .inputs = {1, 1}, .flags = UNARY, .op = IRP_OP_ABS);
BUILTIN(NEG, irp_tfl_direct, .inputs = {1, 1}, .flags = UNARY, .op = IRP_OP_NEG);
BUILTIN(SIGN, irp_tfl_direct, .inputs = {1, 1}, .flags = UNARY | RAW, .op = IRP_OP_SIGN);
BUILTIN(FLOOR, irp_tfl_direct, .inputs = {1, 1}, .flags = UNARY | RAW, .op = IRP_OP_FLOOR);
BUILTIN(CEIL, irp_tfl_direct, .inputs = {1, 1}, .flags = UNARY | RAW, .op = IRP_OP_CEIL);
BUILTIN(ROUND, irp_tfl_direct, .inputs = {1, 1}, .flags = UNARY | RAW, .op = IRP_OP_ROUND);
BUILTIN(SQUARE, irp_tfl_square, .inputs = {1, 1}, .flags = UNARY);
BUILTIN(SQRT, irp_tfl_direct, .inputs = {1, 1}, .flags = REALS, .op = IRP_OP_SQRT);
BUILTIN(RSQRT, irp_tfl_rsqrt, .inputs = {1, 1}, .flags = REALS);
BUILTIN(EXP, irp_tfl_direct, .inputs = {1, 1}, .flags = REALS, .op = IRP_OP_EXP);
BUILTIN(LOG, irp_tfl_direct, .inputs = {1, 1}, .flags = REALS, .op = IRP_OP_LOG);
BUILTIN(SIN, irp_tfl_direct, .inputs = {1, 1}, .flags = REALS, .op = IRP_OP_SIN);
BUILTIN(COS, irp_tfl_direct, .inputs = {1, 1}, .flags = REALS, .op = IRP_OP_COS);
BUILTIN(RELU, irp_tfl_direct, .inputs = {1, 1}, .flags = REALS, .op = IRP_OP_RELU);
BUILTIN(RELU6, irp_tfl_relu6, .inputs = {1, 1}, .flags = REALS);
BUILTIN(RELU_0_TO_1, irp_tfl_relu_unit, .inputs = {1, 1}, .flags = REALS);
BUILTIN(RELU_N1_TO_1, irp_tfl_relu_signed_unit, .inputs = {1, 1}, .flags = REALS);
BUILTIN(LEAKY_RELU, irp_tfl_leaky_relu, .inputs = {1, 1}, .options = 75, .flags = REALS);
BUILTIN(PRELU, irp_tfl_direct, .inputs = {2, 2}, .flags = REALS, .op = IRP_OP_PRELU);
BUILTIN(ELU, irp_tfl_direct, .inputs = {1, 1}, .flags = REALS, .op = IRP_OP_ELU);
BUILTIN(GELU, irp_tfl_gelu, .inputs = {1, 1}, .options = 116, .flags = REALS);
BUILTIN(HARD_SWISH, irp_tfl_direct, .inputs = {1, 1}, .flags = REALS, .op = IRP_OP_HARD_SWISH);
BUILTIN(LOGISTIC, irp_tfl_direct, .inputs = {1, 1}, .flags = REALS, .op = IRP_OP_SIGMOID);
BUILTIN(TANH, irp_tfl_direct, .inputs = {1, 1}, .flags = REALS, .op = IRP_OP_TANH);
BUILTIN(CAST, irp_tfl_cast, .inputs = {1, 1}, .flags = RAW, .declined = COMPLEX | IRP_SMALL_FLOATS);
BUILTIN(QUANTIZE, irp_tfl_quantize, .inputs = {1, 1});
BUILTIN(DEQUANTIZE, irp_tfl_dequantize, .inputs = {1, 1});
/* The importer has expanded the sparse constant already. */
BUILTIN(DENSIFY, irp_tfl_direct, .inputs = {1, 1}, .flags = UNARY, .op = IRP_OP_IDENTITY);
BUILTIN(ATAN2, irp_tfl_atan2, .inputs = {2, 2}, .flags = BINARY | RAW, .extent = {40});
BUILTIN(FAKE_QUANT, irp_tfl_fake_quant, .inputs = {1, 1}, .options = 58, .flags = UNARY | RAW | OPTIONS,
    .extent = {24});

/* Bits and complex numbers. */
BUILTIN(BITWISE_XOR, irp_tfl_direct, .inputs = {2, 2}, .flags = BINARY | RAW, .op = IRP_OP_BITWISE_XOR);
BUILTIN(RIGHT_SHIFT, irp_tfl_right_shift, .inputs = {2, 2}, .flags = BINARY | RAW, .extent = {12});
BUILTIN(BITCAST, irp_tfl_bitcast, .inputs = {1, 1}, .flags = RAW, .extent = {12});
BUILTIN(REAL, irp_tfl_complex_part, .inputs = {1, 1}, .flags = RAW, .declined = IRP_T(C128),
    .extent = {12});
BUILTIN(IMAG, irp_tfl_complex_part, .inputs = {1, 1}, .flags = RAW, .declined = IRP_T(C128),
    .extent = {12});
BUILTIN(COMPLEX_ABS, irp_tfl_complex_part, .inputs = {1, 1}, .flags = RAW, .declined = IRP_T(C128),
    .extent = {24});
BUILTIN(RFFT2D, irp_tfl_rfft2d, .inputs = {2, 2}, .flags = RAW, .indices = IN(1), .extent = {24});

/* Random numbers. */
BUILTIN(RANDOM_UNIFORM, irp_tfl_random, .inputs = {1, 1}, .options = 114, .flags = RAW,
    .op = IRP_OP_RANDOM_UNIFORM_LIKE);
BUILTIN(RANDOM_STANDARD_NORMAL, irp_tfl_random, .inputs = {1, 1}, .options = 114, .flags = RAW,
    .op = IRP_OP_RANDOM_NORMAL_LIKE);
BUILTIN(MULTINOMIAL, irp_tfl_multinomial, .inputs = {2, 2}, .options = 114, .flags = RAW,
    .indices = IN(1));

/* With weights. */
BUILTIN(CONV_3D, irp_tfl_conv_3d, .inputs = {2, 3}, .options = 106, .flags = UNARY | RAW | OPTIONS,
    .op = IRP_OP_CONV, .optional = IN(2), .extent = {24});
BUILTIN(CONV_3D_TRANSPOSE, irp_tfl_conv_3d_transpose, .inputs = {3, 4}, .options = 106,
    .flags = UNARY | RAW | OPTIONS, .op = IRP_OP_CONV_TRANSPOSE, .optional = IN(3), .indices = IN(0),
    .data = 2, .extent = {24});
BUILTIN(CONV_2D, irp_tfl_conv, .inputs = {2, 3}, .options = 1, .flags = REALS | OPTIONS, .optional = IN(2),
    IMAGES(IRP_NHWC, IRP_KHWC));
BUILTIN(DEPTHWISE_CONV_2D, irp_tfl_depthwise_conv, .inputs = {2, 3}, .options = 2,
    .flags = REALS | OPTIONS, .optional = IN(2), IMAGES(IRP_NHWC, IRP_CHWK));
BUILTIN(TRANSPOSE_CONV, irp_tfl_transpose_conv, .inputs = {3, 4}, .options = 49, .flags = REALS | OPTIONS,
    .optional = IN(3), .indices = IN(0), .data = 2, IMAGES(IRP_PLAIN, IRP_KHWC, IRP_NHWC), .extent = {12});
BUILTIN(FULLY_CONNECTED, irp_tfl_fully_connected, .inputs = {2, 3}, .outputs = {1, 2}, .options = 8,
    .flags = IRP_TFL_REAL, .optional = IN(2), .extent = {6});
BUILTIN(BATCH_MATMUL, irp_tfl_batch_matmul, .inputs = {2, 2}, .options = 101, .flags = IRP_TFL_REAL,
    .extent = {6});

/* On images. */
BUILTIN(AVERAGE_POOL_2D, irp_tfl_pool, .inputs = {1, 1}, .options = 5, .flags = REALS | MOVES | OPTIONS,
    .op = IRP_OP_AVERAGE_POOL, IMAGES(IRP_NHWC));
BUILTIN(MAX_POOL_2D, irp_tfl_pool, .inputs = {1, 1}, .options = 5, .flags = REALS | MOVES | OPTIONS,
    .op = IRP_OP_MAX_POOL, IMAGES(IRP_NHWC));
BUILTIN(L2_POOL_2D, irp_tfl_pool, .inputs = {1, 1}, .options = 5, .flags = REALS | RAW | OPTIONS,
    .op = IRP_OP_AVERAGE_POOL, IMAGES(IRP_NHWC), .extent = {12});
BUILTIN(LOCAL_RESPONSE_NORMALIZATION, irp_tfl_lrn, .inputs = {1, 1}, .options = 13,
    .flags = REALS | RAW | OPTIONS, IMAGES(IRP_NHWC));
BUILTIN(RESIZE_BILINEAR, irp_tfl_resize_bilinear, .inputs = {2, 2}, .options = 15, .flags = MOVES,
    .indices = IN(1), .declined = SHORT, IMAGES(IRP_NHWC));
BUILTIN(RESIZE_NEAREST_NEIGHBOR, irp_tfl_resize_nearest, .inputs = {2, 2}, .options = 74, .flags = MOVES,
    .indices = IN(1), IMAGES(IRP_NHWC), .extent = {80});
BUILTIN(DEPTH_TO_SPACE, irp_tfl_blocks, .inputs = {1, 1}, .options = 94, .flags = MOVES | OPTIONS,
    .op = IRP_OP_DEPTH_TO_SPACE, IMAGES(IRP_NHWC));
BUILTIN(SPACE_TO_DEPTH, irp_tfl_blocks, .inputs = {1, 1}, .options = 19, .flags = MOVES | OPTIONS,
    .op = IRP_OP_SPACE_TO_DEPTH, IMAGES(IRP_NHWC));
BUILTIN(SPACE_TO_BATCH_ND, irp_tfl_space_to_batch, .inputs = {3, 3}, .flags = STRICT,
    .indices = IN(1) | IN(2), .extent = {28});
BUILTIN(BATCH_TO_SPACE_ND, irp_tfl_batch_to_space, .inputs = {3, 3}, .flags = STRICT,
    .indices = IN(1) | IN(2), .extent = {28});

/* Along axes. */
BUILTIN(MEAN, irp_tfl_reduce, .inputs = {2, 2}, .options = 27, .flags = UNARY, .op = IRP_OP_REDUCE_MEAN,
    .indices = IN(1), .declined = SHORT);
BUILTIN(SUM, irp_tfl_reduce, .inputs = {2, 2}, .options = 27, .flags = UNARY, .op = IRP_OP_REDUCE_SUM,
    .indices = IN(1), .declined = SHORT);
BUILTIN(REDUCE_PROD, irp_tfl_reduce, .inputs = {2, 2}, .options = 27, .flags = UNARY,
    .op = IRP_OP_REDUCE_PROD, .indices = IN(1), .declined = SHORT);
BUILTIN(REDUCE_MAX, irp_tfl_reduce, .inputs = {2, 2}, .options = 27, .flags = STRICT,
    .op = IRP_OP_REDUCE_MAX, .indices = IN(1), .declined = IRP_T(I16));
BUILTIN(REDUCE_MIN, irp_tfl_reduce, .inputs = {2, 2}, .options = 27, .flags = STRICT,
    .op = IRP_OP_REDUCE_MIN, .indices = IN(1), .declined = IRP_T(I16));
BUILTIN(REDUCE_ANY, irp_tfl_reduce, .inputs = {2, 2}, .options = 27, .flags = RAW,
    .op = IRP_OP_REDUCE_MAX, .indices = IN(1));
BUILTIN(REDUCE_ALL, irp_tfl_reduce, .inputs = {2, 2}, .options = 27, .flags = RAW,
    .op = IRP_OP_REDUCE_MIN, .indices = IN(1));
BUILTIN(ARG_MAX, irp_tfl_arg_extreme, .inputs = {2, 2}, .options = 40, .op = IRP_OP_ARG_MAX,
    .indices = IN(1), .extent = {.long_unless_stored = IN(1)});
BUILTIN(ARG_MIN, irp_tfl_arg_extreme, .inputs = {2, 2}, .options = 57, .op = IRP_OP_ARG_MIN,
    .indices = IN(1), .extent = {.long_unless_stored = IN(1)});
BUILTIN(CUMSUM, irp_tfl_cumsum, .inputs = {2, 2}, .options = 102, .flags = UNARY, .indices = IN(1));
BUILTIN(TOPK_V2, irp_tfl_top_k, .inputs = {2, 2}, .outputs = {2, 2}, .flags = MOVES | SHORT_INDICES,
    .indices = IN(1), .extent = {24});
BUILTIN(SOFTMAX, irp_tfl_softmax, .inputs = {1, 1}, .options = 9, .flags = IRP_TFL_REAL | OPTIONS);
BUILTIN(LOG_SOFTMAX, irp_tfl_direct, .inputs = {1, 1}, .flags = REALS, .op = IRP_OP_LOG_SOFTMAX);
BUILTIN(L2_NORMALIZATION, irp_tfl_l2_normalization, .inputs = {1, 1}, .options = 12, .flags = REALS,
    .extent = {12});

/* Shapes. */
BUILTIN(RESHAPE, irp_tfl_reshape, .inputs = {1, 2}, .options = 17, .flags = MOVES, .optional = IN(1),
    .extent = {6});
BUILTIN(SQUEEZE, irp_tfl_squeeze, .inputs = {1, 1}, .options = 30, .flags = MOVES);
BUILTIN(EXPAND_DIMS, irp_tfl_expand_dims, .inputs = {2, 2}, .flags = STRICT, .indices = IN(1));
BUILTIN(TRANSPOSE, irp_tfl_transpose, .inputs = {2, 2}, .flags = MOVES, .indices = IN(1),
    .extent = {.long_unless_stored = IN(1)});
BUILTIN(TILE, irp_tfl_by_list, .inputs = {2, 2}, .flags = MOVES, .op = IRP_OP_TILE, .indices = IN(1));
BUILTIN(BROADCAST_TO, irp_tfl_broadcast_to, .inputs = {2, 2}, .flags = MOVES, .op = IRP_OP_EXPAND,
    .indices = IN(1));
BUILTIN(FILL, irp_tfl_fill, .inputs = {2, 2}, .flags = STRICT, .op = IRP_OP_EXPAND, .indices = IN(0),
    .data = 1);
BUILTIN(SHAPE, irp_tfl_shape, .inputs = {1, 1}, .options = 55);
BUILTIN(BROADCAST_ARGS, irp_tfl_broadcast_args, .inputs = {2, 2}, .flags = BINARY | RAW,
    .indices = IN(0) | IN(1), .extent = {12});
BUILTIN(RANK, irp_tfl_rank, .inputs = {1, 1});
BUILTIN(ZEROS_LIKE, irp_tfl_zeros_like, .inputs = {1, 1}, .flags = UNARY | RAW, .declined = COMPLEX);
BUILTIN(RANGE, irp_tfl_range, .inputs = {3, 3}, .flags = RAW);
BUILTIN(ONE_HOT, irp_tfl_one_hot, .inputs = {4, 4}, .options = 61, .flags = BINARY | RAW,
    .indices = IN(0) | IN(1), .data = 2, .extent = {24});

/* Joining, dividing and padding. */
BUILTIN(CONCATENATION, irp_tfl_concatenation, .inputs = {1, MANY}, .options = 10,
    .extent = {.per_operand = 1});
BUILTIN(PACK, irp_tfl_pack, .inputs = {1, MANY}, .options = 59, .flags = OPTIONS,
    .extent = {.per_operand = 3});
BUILTIN(UNPACK, irp_tfl_unpack, .inputs = {1, 1}, .outputs = {1, MANY}, .options = 64,
    .flags = STRICT | OPTIONS, .extent = {.per_operand = 2});
BUILTIN(SPLIT, irp_tfl_split, .inputs = {2, 2}, .outputs = {1, MANY}, .options = 35,
    .flags = MOVES | OPTIONS, .indices = IN(0), .data = 1, .extent = {.long_unless_stored = IN(0)});
BUILTIN(SPLIT_V, irp_tfl_split_v, .inputs = {3, 3}, .outputs = {1, MANY}, .options = 79,
    .flags = MOVES | OPTIONS, .indices = IN(1) | IN(2), .extent = {10, .long_unless_stored = IN(2)});
BUILTIN(PAD, irp_tfl_pad, .inputs = {2, 3}, .flags = MOVES, .optional = IN(2), .indices = IN(1),
    .extent = {12});
BUILTIN(PADV2, irp_tfl_pad, .inputs = {2, 3}, .flags = MOVES, .optional = IN(2), .indices = IN(1),
    .extent = {12});
BUILTIN(MIRROR_PAD, irp_tfl_mirror_pad, .inputs = {2, 2}, .options = 77, .flags = STRICT | OPTIONS,
    .indices = IN(1), .extent = {.per_axis = 12, .long_unless_stored = IN(1)});

/* By index. */
BUILTIN(SLICE, irp_tfl_slice, .inputs = {3, 3}, .flags = MOVES, .indices = IN(1) | IN(2), .extent = {12});
BUILTIN(STRIDED_SLICE, irp_tfl_strided_slice, .inputs = {4, 4}, .options = 32, .flags = MOVES,
    .indices = IN(1) | IN(2) | IN(3), .extent = {6, .long_unless_stored = IN(1) | IN(2) | IN(3)});
BUILTIN(REVERSE_V2, irp_tfl_reverse, .inputs = {2, 2}, .flags = MOVES, .indices = IN(1));
BUILTIN(GATHER, irp_tfl_gather, .inputs = {2, 2}, .options = 23, .flags = MOVES | SHORT_INDICES,
    .indices = IN(1));
BUILTIN(GATHER_ND, irp_tfl_gather_nd, .inputs = {2, 2}, .flags = MOVES | SHORT_INDICES, .indices = IN(1));
BUILTIN(SCATTER_ND, irp_tfl_scatter_nd, .inputs = {3, 3}, .flags = UNARY | RAW, .indices = IN(0) | IN(2),
    .data = 1, .extent = {12});
BUILTIN(EMBEDDING_LOOKUP, irp_tfl_embedding_lookup, .inputs = {2, 2}, .indices = IN(0), .data = 1);
BUILTIN(REVERSE_SEQUENCE, irp_tfl_reverse_sequence, .inputs = {2, 2}, .options = 87,
    .flags = MOVES | OPTIONS, .indices = IN(1));

/* Putting elements in places. */
BUILTIN(SPARSE_TO_DENSE, irp_tfl_sparse_to_dense, .inputs = {4, 4}, .options = 50, .flags = PAIR | MOVES,
    .indices = IN(0) | IN(1), .data = 2, .extent = {24});
BUILTIN(DYNAMIC_UPDATE_SLICE, irp_tfl_dynamic_update_slice, .inputs = {3, 3}, .flags = PAIR | MOVES,
    .indices = IN(2), .extent = {48, .per_axis = 24});
BUILTIN(MATRIX_DIAG, irp_tfl_matrix_diag, .inputs = {1, 1}, .flags = UNARY | RAW, .declined = COMPLEX,
    .extent = {24});
BUILTIN(MATRIX_SET_DIAG, irp_tfl_matrix_set_diag, .inputs = {2, 2}, .flags = PAIR | MOVES, .extent = {40});
BUILTIN(SEGMENT_SUM, irp_tfl_segment_sum, .inputs = {2, 2}, .flags = UNARY | RAW, .indices = IN(1),
    .extent = {24});
BUILTIN(UNSORTED_SEGMENT_SUM, UNSORTED_SEGMENTS, .extent = {40});
BUILTIN(UNSORTED_SEGMENT_PROD, UNSORTED_SEGMENTS, .extent = {40});
BUILTIN(UNSORTED_SEGMENT_MAX, UNSORTED_SEGMENTS, .extent = {40});
BUILTIN(UNSORTED_SEGMENT_MIN, UNSORTED_SEGMENTS, .extent = {40});
BUILTIN(EMBEDDING_LOOKUP_SPARSE, irp_tfl_embedding_lookup_sparse, .inputs = {5, 5}, .options = 20,
    .flags = UNARY | RAW, .indices = IN(0) | IN(1) | IN(2), .data = 4, .extent = {40});
BUILTIN(DILATE, irp_tfl_dilate, .inputs = {3, 3}, .flags = MOVES, .indices = IN(1),
    .extent = {48, .per_axis = 24});

/* By value. */
BUILTIN(WHERE, irp_tfl_where, .inputs = {1, 1}, .flags = RAW);
BUILTIN(UNIQUE, irp_tfl_unique, .inputs = {1, 1}, .outputs = {2, 2}, .options = 80,
    .flags = MOVES | OPTIONS);
BUILTIN(BUCKETIZE, irp_tfl_bucketize, .inputs = {1, 1}, .options = 115, .flags = RAW | OPTIONS,
    .extent = {12});
BUILTIN(HASHTABLE_LOOKUP, irp_tfl_hashtable_lookup, .inputs = {3, 3}, .outputs = {2, 2},
    .flags = UNARY | RAW, .indices = IN(0) | IN(1), .data = 2, .extent = {24});
BUILTIN(NON_MAX_SUPPRESSION_V4, irp_tfl_non_max_suppression, .inputs = {5, 5}, .outputs = {2, 2},
    .flags = RAW, .indices = IN(2), .extent = {40});
BUILTIN(NON_MAX_SUPPRESSION_V5, irp_tfl_non_max_suppression, .inputs = {6, 6}, .outputs = {3, 3},
    .flags = RAW, .indices = IN(2), .extent = {40});

/* StableHLO. */
BUILTIN(STABLEHLO_ADD, STABLEHLO, .op = IRP_OP_ADD, .declined = COMPLEX | IRP_T(BOOL));
BUILTIN(STABLEHLO_MULTIPLY, STABLEHLO, .op = IRP_OP_MUL, .declined = COMPLEX | IRP_T(BOOL));
BUILTIN(STABLEHLO_MAXIMUM, STABLEHLO, .op = IRP_OP_MAX, .declined = COMPLEX | IRP_T(BOOL));
BUILTIN(STABLEHLO_MINIMUM, STABLEHLO, .op = IRP_OP_MIN, .declined = COMPLEX | IRP_T(BOOL));
BUILTIN(STABLEHLO_AND, STABLEHLO, .op = IRP_OP_BITWISE_AND);
BUILTIN(STABLEHLO_SHIFT_LEFT, STABLEHLO, .op = IRP_OP_BIT_SHIFT);
BUILTIN(STABLEHLO_PAD, irp_tfl_stablehlo_pad, .inputs = {2, 2}, .options = TFL_SECOND_UNION + 10,
    .flags = PAIR | MOVES | OPTIONS, .extent = {48, .per_axis = 24});
BUILTIN(STABLEHLO_GATHER, irp_tfl_stablehlo_gather, .inputs = {2, 2}, .options = TFL_SECOND_UNION + 16,
    .flags = MOVES | OPTIONS, .indices = IN(1), .extent = {48, .per_axis = 24});
BUILTIN(STABLEHLO_SCATTER, irp_tfl_stablehlo_scatter, .inputs = {3, 3}, .options = TFL_SECOND_UNION + 7,
    .flags = UNARY | RAW | OPTIONS, .indices = IN(1), .extent = {48, .per_axis = 24});
BUILTIN(STABLEHLO_REDUCE_WINDOW, irp_tfl_stablehlo_reduce_window, .inputs = {2, MANY},
    .outputs = {1, MANY}, .options = TFL_SECOND_UNION + 13, .flags = BINARY | RAW | OPTIONS,
    .declined = SHORT | IRP_T(U16), .extent = {48, .per_axis = 24});
BUILTIN(REDUCE_WINDOW, irp_tfl_reduce_window, .inputs = {5, 5}, .options = TFL_SECOND_UNION + 20,
    .flags = BINARY | RAW | OPTIONS, .indices = IN(2) | IN(3) | IN(4), .declined = SHORT | IRP_T(U16),
    .extent = {48, .per_axis = 24});
BUILTIN(STABLEHLO_RNG_BIT_GENERATOR, irp_tfl_rng_bit_generator, .inputs = {1, 1}, .outputs = {2, 2},
    .options = TFL_SECOND_UNION + 19, .flags = UNARY | RAW, .extent = {512});
BUILTIN(STABLEHLO_COMPOSITE, irp_tfl_composite, .inputs = {1, MANY - 1}, .outputs = {0, MANY},
    .options = TFL_COMPOSITE_OPTIONS, .flags = OPTIONS);
BUILTIN(STABLEHLO_CASE, irp_tfl_case, .inputs = {1, MANY}, .outputs = {0, MANY},
    .options = TFL_CASE_OPTIONS, .flags = OPTIONS);

/* Control flow and state. */
BUILTIN(RNN, irp_tfl_rnn, .inputs = {5, 5}, .options = 7, .flags = UNARY | RAW, .extent = {40});
BUILTIN(UNIDIRECTIONAL_SEQUENCE_RNN, irp_tfl_sequence_rnn, .inputs = {5, 5}, .options = 31,
    .flags = UNARY | RAW, .extent = {40});
BUILTIN(BIDIRECTIONAL_SEQUENCE_RNN, irp_tfl_bidirectional_rnn, .inputs = {12, 12}, .outputs = {1, 2},
    .options = 70, .flags = UNARY | RAW, .optional = IN(9) | IN(10) | IN(11), .extent = {80});
BUILTIN(SVDF, irp_tfl_svdf, .inputs = {5, 5}, .options = 6, .flags = OPTIONS, .optional = IN(3));
/* The LSTM's shape rule knows which parts may be absent, but for the input and the states. */
BUILTIN(UNIDIRECTIONAL_SEQUENCE_LSTM, irp_tfl_sequence_lstm, .inputs = {20, 24}, .options = 71,
    .optional = ~(IN(0) | IN(18) | IN(19)));
BUILTIN(LSTM, irp_tfl_lstm, .inputs = {5, 24}, .outputs = {1, 4}, .options = 14,
    .optional = ~(IN(0) | IN(18) | IN(19)));
BUILTIN(BIDIRECTIONAL_SEQUENCE_LSTM, irp_tfl_bidirectional_lstm, .inputs = {48, 48}, .outputs = {1, 2},
    .options = 69, .flags = OPTIONS, .optional = ~IN(0), .extent = {40});
BUILTIN(IF, irp_tfl_if, .inputs = {1, MANY}, .outputs = {0, MANY}, .options = TFL_IF_OPTIONS,
    .flags = OPTIONS, .op = IRP_OP_IF);
BUILTIN(WHILE, irp_tfl_while, .inputs = {0, MANY}, .outputs = {0, MANY}, .options = TFL_WHILE_OPTIONS,
    .flags = OPTIONS, .op = IRP_OP_WHILE);
BUILTIN(CALL_ONCE, irp_tfl_call_once, .inputs = {0, 0}, .options = TFL_CALL_ONCE_OPTIONS,
    .flags = OPTIONS | NO_OUTPUT, .op = IRP_OP_CALL_ONCE);
BUILTIN(VAR_HANDLE, irp_tfl_var_handle, .inputs = {0, 0}, .options = 111);
BUILTIN(READ_VARIABLE, irp_tfl_use_variable, .inputs = {1, 1}, .op = IRP_OP_READ_RESOURCE);
BUILTIN(ASSIGN_VARIABLE, irp_tfl_use_variable, .inputs = {2, 2}, .flags = NO_OUTPUT,
    .op = IRP_OP_WRITE_RESOURCE);

/* Hashing and text. */
BUILTIN(HASHTABLE, irp_tfl_hashtable, .inputs = {0, 0}, .options = 107, .flags = OPTIONS);
BUILTIN(HASHTABLE_IMPORT, irp_tfl_use_table, .inputs = {3, 3}, .flags = NO_OUTPUT, .op = IRP_OP_FILL_TABLE);
BUILTIN(HASHTABLE_FIND, irp_tfl_use_table, .inputs = {3, 3}, .op = IRP_OP_FIND_IN_TABLE);
BUILTIN(HASHTABLE_SIZE, irp_tfl_use_table, .inputs = {1, 1}, .op = IRP_OP_TABLE_SIZE);
BUILTIN(LSH_PROJECTION, irp_tfl_lsh_projection, .inputs = {2, 3}, .options = 4, .flags = RAW | OPTIONS,
    .declined = COMPLEX | IRP_T(BOOL) | IRP_T(STRING), .data = 1);
BUILTIN(SKIP_GRAM, irp_tfl_skip_gram, .inputs = {1, 1}, .options = 18, .flags = OPTIONS);

/* Custom operators. */
BUILTIN(TFLite_Detection_PostProcess, irp_tfl_detection_post_process, .inputs = {3, 3}, .outputs = {4, 4},
    .extent = {144});
BUILTIN(Convolution2DTransposeBias, irp_tfl_transpose_conv_bias, .inputs = {3, 3}, .flags = RAW,
    .extent = {24});
BUILTIN(MaxPoolingWithArgmax2D, irp_tfl_max_pool_with_argmax, .inputs = {1, 1}, .outputs = {2, 2}, .flags = RAW,
    .extent = {80});
BUILTIN(MaxUnpooling2D, irp_tfl_max_unpool, .inputs = {2, 2}, .flags = RAW, .extent = {144});
/* clang-format on */

#define CUSTOM_ROW(name) {#name, IRP_HAS_BUILTIN(TFL_##name) ? &row_##name : NULL},
static const struct custom {
    const char *name;
    const tfl_builtin *row;
} customs[] = {TFL_CUSTOMS(CUSTOM_ROW)};

static const struct custom *find_custom(irp_span name) {
    for (size_t i = 0; i < IRP_COUNT(customs); i++)
        if (irp_span_is(name, customs[i].name)) return &customs[i];
    return NULL;
}

bool irp_tflite_knows_custom(irp_span name) {
    return find_custom(name) != NULL;
}

#define ROW_CASE(name) \
    case TFL_CASE(name): return &row_##name;
static const tfl_builtin *find_chosen(int32_t code) {
    switch (TFL_ON_CODE(code)) { TFL_BUILTINS(ROW_CASE) }
    return NULL;
}

static const tfl_builtin *find_builtin(int32_t code) {
    const tfl_builtin *row = find_chosen(code);
    return row && row->translate ? row : NULL;
}

bool irp_tflite_has_translator(int32_t code) {
    return find_builtin(code) != NULL;
}

static const tfl_builtin *find_row(int32_t code, irp_span name) {
    const struct custom *custom = code == TFL_CUSTOM ? find_custom(name) : NULL;
    return custom ? custom->row : find_builtin(code);
}

bool irp_tflite_is_chosen(int32_t code, irp_span name) {
    if (code < 0 || (code == TFL_CUSTOM && !find_custom(name))) return IRP_HAS_OP(CUSTOM);
    return find_row(code, name) || (code != TFL_CUSTOM && find_chosen(code));
}

unsigned irp_tflite_options_kind(int32_t code) {
    const tfl_builtin *row = find_builtin(code);
    return row ? row->options : 0;
}

irp_layout irp_tflite_wanted_layout(int32_t code, bool is_output, uint32_t slot) {
    const tfl_builtin *row = find_builtin(code);
    if (!row || slot >= (is_output ? 1 : IRP_TFL_TAGGED_INPUTS)) return IRP_PLAIN;
    return (irp_layout)(is_output ? row->output_layout : row->layouts[slot]);
}

tfl_extent irp_tflite_extent(int32_t code, irp_span name, irp_fb_table options) {
    const tfl_builtin *row = find_row(code, name);
    tfl_extent extent = row ? row->extent : (tfl_extent){0};
    extent.steps += TFL_USUAL_STEPS;
    if (IRP_HAS_BUILTIN(TFL_STRIDED_SLICE) && code == TFL_STRIDED_SLICE)
        irp_tfl_extend_strided_slice(options, &extent);
    return extent;
}

static irp_status check_operands(const tfl_translation *t) {
    const irp_tflite_node *node = t->node;
    const tfl_builtin *row = t->row;
    irp_arity outputs = row->outputs;
    if (outputs.most == 0 && !(row->flags & IRP_TFL_NO_OUTPUT)) outputs = (irp_arity){1, 1};
    IRP_TRY(irp_check_count(node->ck, "inputs", node->inputs.count, row->inputs.least, row->inputs.most));
    IRP_TRY(irp_check_count(node->ck, "outputs", node->result_count, outputs.least, outputs.most));
    for (uint32_t i = 0; i < node->inputs.count; i++)
        IRP_REQUIRE(node->ck, node->inputs.at[i] != IRP_NONE || row->optional >> (i < 31 ? i : 31) & 1,
                    OPERAND_ABSENT, "input %" PRIu32 " is absent", i);
    for (uint32_t r = 0; r < node->result_count; r++)
        IRP_REQUIRE(node->ck, node->results[r].present, OPERAND_ABSENT, "output %" PRIu32 " is absent", r);
    return IRP_OK;
}

static irp_status check_options(const tfl_translation *t) {
    const irp_tflite_node *node = t->node;
    if (!t->row->options) return IRP_OK;
    IRP_REQUIRE(node->ck, !node->options_type || node->options_type == t->row->options, ATTRIBUTE,
                "its options are of kind %u, which belongs to another operator; expected kind %u",
                node->options_type, t->row->options);
    IRP_REQUIRE(node->ck, irp_fb_is_present(node->options) || !(t->row->flags & IRP_TFL_NEEDS_OPTIONS),
                ATTRIBUTE, "it has no options");
    return IRP_OK;
}

static irp_status translate(tfl_translation *t) {
    IRP_TRY(check_operands(t));
    IRP_TRY(check_options(t));
    IRP_TRY(irp_tfl_check_storage(t));
    return t->row->translate(t);
}

bool irp_tflite_translate(irp_tflite_node *node) {
    const tfl_builtin *row = find_row(node->code, node->origin.op_name);
    tfl_translation t = {{node->draft, node->ck, node->origin}, node, row, node->results};
    if (!t.row) return false;
    if (!node->options_type) node->options = (irp_fb_table){0};
    for (uint32_t r = 0; r < node->result_count; r++) node->results[r].tensor = IRP_NONE;
    irp_status status = translate(&t);
    if (status == IRP_DECLINED) return false;
    irp_compose_end(&t.c, status, node->results, node->result_count);
    return true;
}
