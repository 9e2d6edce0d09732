#include "format/checksum.h"

#include "format/records.h"

uint64_t irp_checksum(irp_span bytes) {
    return XXH3_64bits(bytes.ptr, bytes.len);
}
