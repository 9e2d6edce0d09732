/* MemorySanitizer reports a branch on uninitialised bytes, but not a copy of them that leaves the program. */
#ifndef IRP_TESTS_INITIALIZED_H
#define IRP_TESTS_INITIALIZED_H

#include <stddef.h>

#ifdef IRP_UNDER_MSAN
#include <sanitizer/msan_interface.h>
#endif

static inline void require_initialized(const void *bytes, size_t size) {
#ifdef IRP_UNDER_MSAN
    __msan_check_mem_is_initialized(bytes, size);
#else
    (void)bytes, (void)size;
#endif
}

#endif
