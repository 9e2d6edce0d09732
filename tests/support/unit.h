/* cmocka, with the headers that it needs first. */
#ifndef IRP_TESTS_UNIT_H
#define IRP_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The name states the behaviour. */
#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
