/* The bytes of .irp files, sound or not, for tests, the corpus and the fuzzers. Needs only the core. */
#ifndef IRP_TESTS_FIXTURE_H
#define IRP_TESTS_FIXTURE_H

#include "format/reader.h"

/* Recomputes, in place, the checksums of the pieces, the tables and the header, so that they cannot mask
 * another rule. It takes any bytes, and repairs the checksums that it can find; nothing else changes. */
void fixture_reseal(uint8_t *bytes, size_t size);

/* Where the section table lists `table`; 0 if it does not. It takes any bytes. */
size_t fixture_section_entry(irp_span file, irp_table table);
/* The table's bytes; empty if it is not listed, or not wholly inside the file. */
irp_span fixture_table(irp_span file, irp_table table);

#endif
