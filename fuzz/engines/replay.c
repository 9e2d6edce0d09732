/* Runs a target without an engine, on every file in or below the paths that it is given. A folder is taken in
 * the order of its names, so that two hosts print the same. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "fuzz/oracles/harness.h"

static unsigned replayed;

static void need(bool worked, const char *path) {
    if (worked) return;
    perror(path);
    exit(EXIT_FAILURE);
}

static void replay_file(const char *path, size_t size) {
    FILE *file = fopen(path, "rb");
    uint8_t *bytes = malloc(size ? size : 1);
    need(file && bytes && fread(bytes, 1, size, file) == size, path);
    (void)fclose(file);
    (void)fprintf(stderr, "%s\n", path);
    LLVMFuzzerTestOneInput(bytes, size);
    free(bytes);
    replayed++;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static void replay(const char *path) {
    struct stat info = {0}; /* MemorySanitizer may not see the C library fill it */
    need(stat(path, &info) == 0, path);
    if (!S_ISDIR(info.st_mode)) {
        replay_file(path, (size_t)info.st_size);
        return;
    }
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, alphasort);
    need(count >= 0, path);
    for (int i = 0; i < count; i++) {
        char *inner;
        need(asprintf(&inner, "%s/%s", path, entries[i]->d_name) > 0, path);
        replay(inner);
        free(inner);
        free(entries[i]);
    }
    free(entries);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) replay(argv[i]);
    printf("%u files replayed\n", replayed);
    return replayed ? EXIT_SUCCESS : EXIT_FAILURE;
}
