/* The boundary between MemorySanitizer and Jansson, which is not instrumented: the sanitizer does not see it
 * write, so the heap and the stack that it is about to use are marked as written. What we give it is checked
 * first. */
#include <jansson.h>
#include <stdlib.h>

#include "tests/platforms/initialized.h"

#ifdef IRP_UNDER_MSAN

/* For what Jansson calls: the state of its arguments is left over from some other call. */
#define CALLED_BY_JANSSON __attribute__((no_sanitize("memory")))

enum { PARSER_STACK = 512 << 10 /* it nests 2,048 deep */, PRINTER_STACK = 8 << 10 };

static void mark_stack_written(size_t size) {
    __msan_unpoison((char *)__builtin_frame_address(0) - size, size);
}

CALLED_BY_JANSSON static void *allocate(size_t size) {
    return calloc(1, size);
}

__attribute__((constructor)) static void install_allocator(void) {
    json_set_alloc_funcs(allocate, free);
}

__typeof__(json_loadb) __real_json_loadb, __wrap_json_loadb;
__typeof__(json_dump_callback) __real_json_dump_callback, __wrap_json_dump_callback;

json_t *__wrap_json_loadb(const char *text, size_t size, size_t flags, json_error_t *error) {
    require_initialized(text, size);
    mark_stack_written(PARSER_STACK);
    return __real_json_loadb(text, size, flags, error);
}

typedef struct {
    json_dump_callback_t put;
    void *context;
} receiver;

CALLED_BY_JANSSON static int pass_on(const char *text, size_t size, void *context) {
    const receiver *to = context;
    int result = to->put(text, size, to->context);
    mark_stack_written(PRINTER_STACK);
    return result;
}

int __wrap_json_dump_callback(const json_t *json, json_dump_callback_t put, void *context, size_t flags) {
    receiver to = {put, context};
    mark_stack_written(PRINTER_STACK);
    return __real_json_dump_callback(json, pass_on, &to, flags);
}

#endif
