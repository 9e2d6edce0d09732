/* The operands and attributes of QuantizeLinear and DequantizeLinear, which has the first three. */
#ifndef IRP_VALIDATOR_OPS_QUANTIZE_H
#define IRP_VALIDATOR_OPS_QUANTIZE_H

enum { IRP_QUANTIZE_X, IRP_QUANTIZE_SCALE, IRP_QUANTIZE_ZERO_POINT };
enum {
    IRP_QUANTIZE_AXIS,
    IRP_QUANTIZE_BLOCK_SIZE,
    IRP_QUANTIZE_OUTPUT_DTYPE,
    IRP_QUANTIZE_SATURATE,
    IRP_QUANTIZE_PRECISION
};

#endif
