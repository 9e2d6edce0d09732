/* Floating-point types as bits. Every one of them is exactly a double. */
#ifndef IRP_FORMAT_FLOATS_H
#define IRP_FORMAT_FLOATS_H

#include "format/types.h"

#define IRP_REALS (IRP_FLOATS | IRP_SMALL_FLOATS)

/* `element` is one of IRP_REALS. */
double irp_float_from_bits(unsigned element, uint64_t bits);
/* Rounds to nearest, ties to even. What is too large becomes the largest finite value with `saturate`, or in
 * a type that has nothing else; otherwise infinity, or NaN in a type without infinity. */
uint64_t irp_float_to_bits(unsigned element, double value, bool saturate);

#endif
