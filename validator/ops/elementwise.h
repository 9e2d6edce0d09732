/* The attributes of operators that work element by element. */
#ifndef IRP_VALIDATOR_OPS_ELEMENTWISE_H
#define IRP_VALIDATOR_OPS_ELEMENTWISE_H

#include "format/types.h"

/* The 8-bit floats that have a sign and a fraction. */
#define IRP_FLOAT8S (IRP_SMALL_FLOATS & ~(IRP_T(F4E2M1) | IRP_T(F8E8M0)))

enum { IRP_IS_INF_NEGATIVE, IRP_IS_INF_POSITIVE };
enum { IRP_CAST_TO, IRP_CAST_SATURATE, IRP_CAST_ROUND_MODE };
enum { IRP_CAST_LIKE_SATURATE, IRP_CAST_LIKE_ROUND_MODE };

typedef enum { IRP_ROUND_UP, IRP_ROUND_DOWN, IRP_ROUND_NEAREST } irp_round_mode;

#endif
