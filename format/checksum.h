/* XXH3, 64 bits, seed 0. Include this only to hash in parts; records.h declares irp_checksum. */
#ifndef IRP_FORMAT_CHECKSUM_H
#define IRP_FORMAT_CHECKSUM_H

#ifdef IRP_XXH_DISPATCH
/* The shared library's dispatcher picks SSE2, AVX2 or AVX-512 at run time. */
#define XXH_STATIC_LINKING_ONLY
#include <xxh_x86dispatch.h>
#else
#define XXH_INLINE_ALL
#include <xxhash.h>
#endif

#endif
