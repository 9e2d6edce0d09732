/* The parts of irp_compare. */
#ifndef IRP_EXECUTOR_COMPARE_H
#define IRP_EXECUTOR_COMPARE_H

#include "executor/machine.h"
#include "irpack/compare.h"

/* seed.c */
/* A value of a fixed type that depends on the seed alone. Reals are uniform in [-1, 1]; quantized integers
 * and those of 8 bits or fewer, over their range; wider integers are 0 or 1, so that they can be indices. */
irp_status irp_seed_value(irp_machine *machine, const irp_type *type, bool quantized, uint64_t seed,
                          irp_value **value);
/* Replaces *value, which input `from` stores, by what input `to` must store to stand for the same. */
irp_status irp_translate_input(irp_machine *machine, const irp_tensor *from, const irp_tensor *to,
                               irp_value **value);

/* difference.c */
/* Replaces *value, whose tag is `from`, by the same in the order of a twin of type `to`. Where only one has a
 * tag, the other is taken to be in that one's memory order if its shape fits, and else in logical order. */
irp_status irp_align_port(irp_machine *machine, unsigned from, const irp_type *to, irp_value **value);
/* Compares what two tensors with these tags stand for. Ports are aligned as above; inner tensors agree if
 * they do in either order. If *differs, *difference is set but for its place. */
irp_status irp_compare_values(irp_machine *machine, const irp_trial *trial, irp_value *const value[2],
                              const uint8_t layout[2], bool is_port, bool *differs,
                              irp_difference *difference);

#endif
