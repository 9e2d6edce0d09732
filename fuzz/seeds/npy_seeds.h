/* Arrays as NumPy saves them, in each kind of dtype, byte order and item order. */
#ifndef IRP_FUZZ_NPY_SEEDS_H
#define IRP_FUZZ_NPY_SEEDS_H

#include <stddef.h>

static const struct {
    const char *name, *dtype, *fortran_order, *shape;
    size_t size; /* of the items together */
    unsigned version;
} npy_seeds[] = {
    {"floats", "<f4", "False", "(2, 3)", 24, 1},     {"fortran", ">i2", "True", "(2, 3, 2)", 24, 2},
    {"scalar", "|b1", "False", "()", 1, 3},          {"complex", ">c8", "False", "(2,)", 16, 1},
    {"empty", "<u8", "False", "(0, 4L)", 0, 1},      {"unicode", "<U2", "True", "(2, 2)", 32, 1},
    {"byte-strings", "|S4", "False", "(3,)", 12, 1}, {"raw", "|V1", "False", "(5,)", 5, 1},
};

#endif
