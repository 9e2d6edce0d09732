/* Valid TFLite and Circle models that between them reach each part of the importer. */
#ifndef IRP_FUZZ_TFLITE_SEEDS_H
#define IRP_FUZZ_TFLITE_SEEDS_H

#include "tests/support/tflite_writer.h"

typedef struct {
    const char *name, *text;
} tflite_seed;

extern const tflite_seed tflite_seeds[]; /* it ends with a row of NULLs */

#endif
