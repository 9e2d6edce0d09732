#include "format/checksum.h"

#include "format/records.h"

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define UNDER_ASAN
#endif
#endif

uint64_t irp_checksum(irp_span bytes) {
#ifdef UNDER_ASAN
    /* ASan does not see the shared library's reads, so the first bad one is made here. */
    const volatile uint8_t *forbidden = __asan_region_is_poisoned((void *)bytes.ptr, bytes.len);
    if (forbidden) (void)*forbidden;
#endif
    return XXH3_64bits(bytes.ptr, bytes.len);
}
