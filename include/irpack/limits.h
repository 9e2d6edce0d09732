/* The limits of format version 1 (spec/format.md, "Limits"). Input past one gives IRP_LIMIT. */
#ifndef IRPACK_LIMITS_H
#define IRPACK_LIMITS_H

#define IRP_MAX_RANK 16
#define IRP_MAX_NAME_BYTES 65535
#define IRP_MAX_OPERANDS 65535 /* a node's inputs, and likewise its outputs */
#define IRP_MAX_GRAPH_DEPTH 32 /* graphs open inside one another, the outermost not counted */
#define IRP_MAX_CONTAINERS 4   /* sequence, map, optional and sparse wrappers around one tensor type */
#define IRP_MAX_SECTIONS 1024
#define IRP_MAX_RECORDS 0xFFFFFFFEu /* in one section */

#endif
