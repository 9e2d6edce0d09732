/* Operator codes. A code keeps its meaning for good; spec/operators.md defines each. */
#ifndef IRPACK_OPERATORS_H
#define IRPACK_OPERATORS_H

#define IRP_OPERATORS(X) \
    X(CUSTOM, 1) \
    X(DENSIFY, 2) \
    X(IF, 4) \
    X(LOOP, 5) \
    X(SCAN, 6) \
    X(RELU, 31) \
    X(ADD, 64) \
    X(CONV, 128) \
    X(MAX_POOL, 130) \
    X(MAT_MUL, 137) \
    X(RESHAPE, 164)

#define IRP_OP_ENUMERATOR(name, code) IRP_OP_##name = (code),
typedef enum { IRP_OPERATORS(IRP_OP_ENUMERATOR) IRP_OP_MAX_CODE = 0xFFFF } irp_op;
#undef IRP_OP_ENUMERATOR

/* The first attributes of a Custom node say what it was in its source. Its own follow, sorted by name. */
enum { IRP_CUSTOM_FORMAT, IRP_CUSTOM_DOMAIN, IRP_CUSTOM_NAME, IRP_CUSTOM_VERSION, IRP_CUSTOM_OWN };

#endif
