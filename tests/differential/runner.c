/* Runs generated models under the sanitizers: a line of JSON in, a line out. A request has the index of a
 * `model`, its `inputs` as lists of bytes, and the sizes of its `outputs`. Every port and the arena are
 * blocks of exactly their size, and what the model has to write starts as junk. */
#include "tests/differential/runner.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SECONDS_PER_REQUEST = 60, JUNK = 0x7B };

static void *junk(size_t size) {
    void *block = malloc(size); /* NOLINT(clang-analyzer-optin.portability.UnixAPI): ASan guards size 0 too */
    if (!block) abort();
    return memset(block, JUNK, size);
}

static void **read_ports(const json_t *list) {
    void **ports = junk(json_array_size(list) * sizeof *ports);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *port = json_array_get(list, i);
        unsigned char *bytes = junk(json_array_size(port) + (size_t)json_integer_value(port));
        for (size_t j = 0; j < json_array_size(port); j++)
            bytes[j] = (unsigned char)json_integer_value(json_array_get(port, j));
        ports[i] = bytes;
    }
    return ports;
}

static void free_ports(void **ports, const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) free(ports[i]);
    free(ports);
}

static void answer(const json_t *request) {
    const generated_model *model = &generated_models[json_integer_value(json_object_get(request, "model"))];
    const json_t *given = json_object_get(request, "inputs"), *sizes = json_object_get(request, "outputs");
    void **inputs = read_ports(given), **outputs = read_ports(sizes), *arena = junk(model->arena_bytes);
    printf("{\"status\": %d, \"outputs\": [", model->run((const void *const *)inputs, outputs, arena));
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        printf("%s{\"hex\": \"", i ? "," : "");
        for (json_int_t j = 0; j < json_integer_value(json_array_get(sizes, i)); j++)
            printf("%02x", ((const unsigned char *)outputs[i])[j]);
        printf("\"}");
    }
    printf("]}\n");
    free_ports(inputs, given);
    free_ports(outputs, sizes);
    free(arena);
}

int main(void) {
    for (json_t *request; (request = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL)); json_decref(request)) {
        (void)alarm(SECONDS_PER_REQUEST);
        answer(request);
        (void)alarm(0);
        if (fflush(stdout) != 0) return EXIT_FAILURE;
    }
    return 0;
}
