/* Assertions on what irp_open makes of a file. */
#ifndef IRP_TESTS_VERDICTS_H
#define IRP_TESTS_VERDICTS_H

#include "tests/support/findings.h"
#include "tests/support/recipe.h"
#include "tests/support/unit.h"

/* Opens the file, and frees it. `rules` is the exact findings, as in "G003 G007". Returns them all. */
findings expect_file(fixture file, uint32_t flags, irp_status status, const char *rules);
/* The recipe's file with one patch, resealed. */
fixture patched(const char *recipe, fixture_patch patch);

#define EXPECT_VALID(recipe) expect_file(recipe_write(recipe), IRP_ALLOW_ALL, IRP_OK, "")
#define EXPECT_INVALID(recipe, rules) expect_file(recipe_write(recipe), IRP_ALLOW_ALL, IRP_INVALID, rules)
/* NOLINTBEGIN(bugprone-macro-parentheses): a patch is an initializer in braces */
#define EXPECT_PATCH(recipe, patch, status, rules) \
    expect_file(patched(recipe, (fixture_patch[]){patch}[0]), IRP_ALLOW_ALL, status, rules)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Asserts that the model gives `bytes` again, written as it is and rebuilt. */
void expect_rebuilds_to(const irp_model *model, irp_span bytes);

#endif
