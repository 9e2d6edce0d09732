/* Patterns of paths, after those of .gitignore (docs/gate.md). */
#ifndef IRP_HOST_PATTERN_H
#define IRP_HOST_PATTERN_H

#include <stdbool.h>

/* NULL, or what is wrong with the pattern. */
const char *irp_pattern_fault(const char *pattern);
/* Whether it matches the relative path, or a folder on the way there. */
bool irp_pattern_matches(const char *pattern, const char *path, bool is_folder);

#endif
