#include "host/pattern.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static const char *next_part(const char *text) {
    text += strcspn(text, "/");
    return text + strspn(text, "/");
}

const char *irp_pattern_fault(const char *pattern) {
    if (!*pattern) return "a pattern cannot be empty";
    if (*pattern == '!') return "there is no '!'; add a later entry, which overrides this one";
    if (*pattern == ' ' || pattern[strlen(pattern) - 1] == ' ') return "it begins or ends with a space";
    if (strchr(pattern, '\\')) return "write '/' between folders, and '[*]' for a literal '*'";
    const char *brace = strchr(pattern, '{');
    if (brace && strchr(brace, ',')) return "there is no '{a,b}'; list a pattern for each";
    for (; *pattern; pattern = next_part(pattern))
        if (strcspn(pattern, "/") > NAME_MAX) return "a part of it is longer than any file's name";
    return NULL;
}

static bool is_part(const char *text, const char *part) {
    return strcspn(text, "/") == strlen(part) && strncmp(text, part, strlen(part)) == 0;
}

/* Case is ignored, as it is for the extensions that a folder is searched for. */
static bool part_matches(const char *pattern, const char *path) {
    char wanted[NAME_MAX + 1], name[NAME_MAX + 1];
    (void)snprintf(wanted, sizeof wanted, "%.*s", (int)strcspn(pattern, "/"), pattern);
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(path, "/"), path);
    return fnmatch(wanted, name, FNM_NOESCAPE | FNM_CASEFOLD) == 0;
}

bool irp_pattern_matches(const char *pattern, const char *path, bool is_folder) {
    bool folders_only = pattern[strlen(pattern) - 1] == '/';
    bool anchored = *next_part(pattern) || *pattern == '/' || is_part(pattern, ".");
    while (*pattern == '/' || is_part(pattern, ".")) pattern = next_part(pattern);
    /* Only the latest "**" is ever given more of the path, which keeps the search quadratic. */
    const char *after_stars = anchored ? NULL : pattern, *retry = path;
    for (;;) {
        if (is_part(pattern, "**")) {
            after_stars = pattern = next_part(pattern);
            retry = path;
        } else if (!*pattern && (*path || is_folder || !folders_only)) {
            return true;
        } else if (*pattern && *path && part_matches(pattern, path)) {
            pattern = next_part(pattern);
            path = next_part(path);
        } else if (after_stars && *retry) {
            pattern = after_stars;
            path = retry = next_part(retry);
        } else {
            return false;
        }
    }
}
