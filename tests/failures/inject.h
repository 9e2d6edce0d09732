/* Failures on demand. The linker sends the library's calls of the C library and the system to inject.c, so
 * the code under test is the code that ships. */
#ifndef IRP_TESTS_INJECT_H
#define IRP_TESTS_INJECT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    unsigned first, last; /* the calls that fail, counted from 1 */
    bool stutter;         /* reads and writes are by turns interrupted and cut short */
    bool no_tmpfile;      /* the file system lacks O_TMPFILE */
    bool endless;         /* a stream goes on for many GiB, and what is written is dropped */
} injection;

void inject_start(injection plan);
/* Calls work again. It may be called twice. */
void inject_stop(void);

/* Counts a call, and says whether it is to fail; errno is then `error`. For a test's own sinks too. */
bool inject_fails(const char *call, int error);
/* The first call that was disturbed since the start; NULL if none was. */
const char *inject_victim(void);
/* A sum over the blocks, descriptors and mappings that are held, whether or not calls are failing. */
int64_t inject_held(void);

#endif
