/* What a batch of generated models gives to runner.c. */
#ifndef IRP_TESTS_RUNNER_H
#define IRP_TESTS_RUNNER_H

#include <stddef.h>

typedef struct {
    int (*run)(const void *const inputs[], void *const outputs[], void *arena);
    size_t arena_bytes;
} generated_model;

extern const generated_model generated_models[];

#endif
