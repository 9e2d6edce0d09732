/* Facts about element types and layouts, and the sizes that follow from a type. */
#ifndef IRP_FORMAT_TYPES_H
#define IRP_FORMAT_TYPES_H

#include "format/span.h"
#include "irpack/model.h"

enum { IRP_ELEMENT_COUNT = IRP_OPAQUE + 1, IRP_LANES = 4 /* of NC4HW4 */ };

/* Sets of element types, a bit each. */
typedef uint32_t irp_type_set;
#define IRP_T(element) (1U << IRP_##element)
#define IRP_FLOATS (IRP_T(F16) | IRP_T(BF16) | IRP_T(F32) | IRP_T(F64))
#define IRP_SIGNED (IRP_T(I8) | IRP_T(I16) | IRP_T(I32) | IRP_T(I64))
#define IRP_UNSIGNED (IRP_T(U8) | IRP_T(U16) | IRP_T(U32) | IRP_T(U64))
#define IRP_INTEGERS (IRP_SIGNED | IRP_UNSIGNED)
#define IRP_WIDE_INTEGERS (IRP_T(I32) | IRP_T(I64) | IRP_T(U32) | IRP_T(U64))
#define IRP_NUMBERS (IRP_FLOATS | IRP_INTEGERS)
#define IRP_INDICES (IRP_T(I32) | IRP_T(I64))
#define IRP_SMALL_SIGNED (IRP_T(I4) | IRP_T(I2))
#define IRP_SMALL_INTEGERS (IRP_SMALL_SIGNED | IRP_T(U4) | IRP_T(U2))
#define IRP_SMALL_FLOATS \
    (IRP_T(F8E4M3FN) | IRP_T(F8E4M3FNUZ) | IRP_T(F8E5M2) | IRP_T(F8E5M2FNUZ) | IRP_T(F4E2M1) | IRP_T(F8E8M0))
/* Every type that a buffer can hold. */
#define IRP_STORABLE ((IRP_T(I2) << 1) - IRP_T(F32))
/* In an operator's row: also resources, opaque values and containers. */
#define IRP_NON_TENSORS (IRP_T(RESOURCE) | IRP_T(OPAQUE) | 1U << 31)
#define IRP_ANY_VALUE (IRP_STORABLE | IRP_NON_TENSORS)

static inline bool irp_element_in(unsigned element, irp_type_set set) {
    return element < IRP_ELEMENT_COUNT && (set >> element & 1);
}

typedef struct {
    const char *name;
    uint8_t bits;
} irp_element_info;

extern const irp_element_info irp_elements[IRP_ELEMENT_COUNT];

/* "f32"; "?" for IRP_UNTYPED and for unknown codes. */
const char *irp_element_name(unsigned element);
/* 0 for those of no fixed size. */
static inline unsigned irp_element_bits(unsigned element) {
    return element < IRP_ELEMENT_COUNT ? irp_elements[element].bits : 0;
}

/* The least and greatest value of an integer type; the greatest stops at INT64_MAX. */
void irp_integer_range(unsigned element, int64_t *least, int64_t *greatest);

/* "plain", "nhwc", "kchw"; NULL if the code is not defined. */
const char *irp_layout_name(unsigned layout);

#define IRP_UNKNOWN_TYPE ((irp_type){.rank = IRP_UNKNOWN})

/* Whether the rank and every dimension are fixed. */
static inline bool irp_shape_is_fixed(const irp_type *type) {
    int64_t signs = type->rank;
    for (int i = 0; i < type->rank; i++) signs |= type->dim[i];
    return signs >= 0;
}

/* Whether the size in bits fits in 63, counting zero and unknown dimensions as 1: a zero makes the element
 * count 0 while a stride may still overflow. The two functions after it rely on this. */
bool irp_size_fits(const irp_type *type);
/* IRP_UNKNOWN unless the shape is fixed. Spare lanes do not count. */
int64_t irp_element_count(const irp_type *type);
/* The bytes that a fixed shape takes; for strings, the table of ends alone. */
uint64_t irp_byte_size(const irp_type *type);

#endif
