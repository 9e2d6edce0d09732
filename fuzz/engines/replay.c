/* Runs a harness without libFuzzer, on every file in or below the paths that it is given. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "fuzz/oracles/harness.h"

enum { OPEN_FOLDERS = 8 };

static unsigned replayed;

static int replay(const char *path, const struct stat *info, int type) {
    if (type != FTW_F) return type == FTW_D ? 0 : -1;
    FILE *file = fopen(path, "rb");
    if (!file) return -1;
    size_t size = (size_t)info->st_size;
    uint8_t *bytes = malloc(size ? size : 1);
    FUZZ_ASSERT(bytes && fread(bytes, 1, size, file) == size);
    (void)fclose(file);
    (void)fprintf(stderr, "%s\n", path);
    LLVMFuzzerTestOneInput(bytes, size);
    free(bytes);
    replayed++;
    return 0;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (ftw(argv[i], replay, OPEN_FOLDERS) == 0) continue;
        perror(argv[i]);
        return EXIT_FAILURE;
    }
    printf("%u files replayed\n", replayed);
    return replayed ? EXIT_SUCCESS : EXIT_FAILURE;
}
