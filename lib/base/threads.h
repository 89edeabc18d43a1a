/* The one pool of threads. They start on first use and sleep when idle. */
#pragma once

#include "base/common.h"

enum { MAX_THREADS = 256 };

/* By default the number of processors that the process may run on. */
int thread_count(void);
void set_thread_count(int count);

/* Calls job(context, i) for each i below count, on all threads, and returns when all are done.
 * Jobs start in order. Inside a job, a further parallel_for runs on the calling thread. */
void parallel_for(int count, void (*job)(void *context, int index), void *context);

/* The same for `count` items in ranges of `grain`, so that the split never depends on threads. */
void parallel_ranges(size_t count, size_t grain,
                     void (*job)(void *context, size_t begin, size_t end), void *context);
