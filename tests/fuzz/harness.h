/* What the fuzz targets share. A target defines fuzz_target, which reads one input with the calls
 * that the tools use. A refusal by `fail` is a good outcome; a crash, undefined behaviour, a leak
 * on success, seconds of work or a huge allocation is a finding. */
#pragma once

#include "base/common.h"

/* `bytes` is followed by a NUL. */
void fuzz_target(const char *bytes, size_t size);

/* Writes a file in the current folder, and returns its name. */
const char *fuzz_file(const char *name, const char *bytes, size_t size);

/* The same, or for some sizes a pipe, since readers treat the two differently. */
const char *fuzz_file_or_pipe(const char *name, const char *bytes, size_t size);

/* For an input of several parts between lines "--8<--". Each steps over one, and gives its length
 * or writes it as a file. */
size_t fuzz_next_part(const char **bytes, size_t *size);
const char *fuzz_next_file(const char *name, const char **bytes, size_t *size);

/* While it is forbidden, a refusal is a finding too. */
void fuzz_forbid_refusal(bool forbidden);

/* Reads every byte, so that the sanitizers check it. */
void fuzz_touch(const void *bytes, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_broken(#condition))
_Noreturn void fuzz_broken(const char *promise);
