/* For which sizes of its open dimensions a model runs (docs/sizes.md). */
#ifndef IRPACK_SIZES_H
#define IRPACK_SIZES_H

#include "irpack/model.h"

IRP_BEGIN_API

typedef struct irp_proof irp_proof;

/* Applies the operators' rules to dimensions that are expressions, and collects the conditions that they
 * leave. The model and its node states do not change. Work and memory grow with the model's tables, and no
 * faster.
 *
 * Options:   a binding with IRP_BIND_RANGE demands every size in that range. One of a single size gives a
 *            dimension that size. Names that the model lacks are skipped.
 * Ownership: free *proof with irp_proof_free, before `model` and whatever the result. It is NULL only if
 *            there was no memory.
 * Failure:   IRP_INVALID if no size works, if tracing has fixed a dimension (but see IRP_ALLOW_TRACED), or if
 *            a size in a range fails. IRP_UNSUPPORTED if a range could be neither proved nor refuted. */
IRP_MUST_USE irp_status irp_prove(const irp_model *model, const irp_allocator *allocator,
                                  const irp_options *options, irp_proof **proof);
/* Accepts NULL. */
void irp_proof_free(irp_proof *proof);

/* How many of the model's deferred nodes hold at every size that meets the conditions. */
uint32_t irp_proof_node_count(const irp_proof *proof);
/* How many nodes may still fail at such a size: the other deferred ones, and any of fixed shapes that reads a
 * value which follows from sizes and could not be bounded. */
uint32_t irp_proof_undecided_count(const irp_proof *proof);

/* The text of these two is escaped, and lives as long as the proof. */

/* A condition, such as "sequence_length <= 512"; NULL past the last. */
const char *irp_proof_condition(const irp_proof *proof, uint32_t index);
/* An output's type, such as "f32[batch,past + seq,64]"; NULL if there is no such output. */
const char *irp_proof_output_type(const irp_proof *proof, uint32_t entry, uint32_t output);

IRP_END_API
#endif
