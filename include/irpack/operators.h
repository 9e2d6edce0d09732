/* Operator codes. A code keeps its meaning for good; spec/operators.md defines each. */
#ifndef IRPACK_OPERATORS_H
#define IRPACK_OPERATORS_H

#define IRP_OPERATORS(X) \
    /* Structure: 1 to 15. */ \
    X(CUSTOM, 1) \
    X(DENSIFY, 2) \
    X(IF, 4) \
    X(LOOP, 5) \
    X(SCAN, 6) \
    /* Element by element: 16 to 95. */ \
    X(RELU, 31) \
    X(ADD, 64) \
    /* Reductions, normalization and recurrence: 96 to 127. */ \
    /* Windows and matrices: 128 to 159. */ \
    X(CONV, 128) \
    X(MAX_POOL, 130) \
    X(MAT_MUL, 137) \
    /* Shapes and data movement: 160 to 207. */ \
    X(RESHAPE, 164) \
    /* Quantization: 208 to 223. */

#define IRP_OP_ENUMERATOR(name, code) IRP_OP_##name = (code),
typedef enum { IRP_OPERATORS(IRP_OP_ENUMERATOR) IRP_OP_MAX_CODE = 0xFFFF } irp_op;
#undef IRP_OP_ENUMERATOR

/* The first attributes of a Custom node say what it was in its source. Its own follow, sorted by name. */
enum { IRP_CUSTOM_FORMAT, IRP_CUSTOM_DOMAIN, IRP_CUSTOM_NAME, IRP_CUSTOM_VERSION, IRP_CUSTOM_OWN };

#endif
