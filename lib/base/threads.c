#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { STACK_BYTES = 1 << 20 }; /* the default 8 MB adds up under `ulimit -v` */

static struct {
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    int size, started, busy;
    void (*job)(void *context, int index);
    void *context;
    int count;
    atomic_int next;
} pool = { .lock = PTHREAD_MUTEX_INITIALIZER,
           .posted = PTHREAD_COND_INITIALIZER,
           .finished = PTHREAD_COND_INITIALIZER };

static _Thread_local bool inside_job;

int thread_count(void)
{
    if (!pool.size) {
        cpu_set_t allowed;
        set_thread_count(sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed));
    }
    return pool.size;
}

void set_thread_count(int count)
{
    pool.size = CLAMP(count, 1, MAX_THREADS);
}

/* Entered and left with the lock held. */
static void take_jobs(void)
{
    pool.busy++;
    pthread_mutex_unlock(&pool.lock);
    inside_job = true;
    for (int index; (index = atomic_fetch_add(&pool.next, 1)) < pool.count;)
        pool.job(pool.context, index);
    inside_job = false;
    pthread_mutex_lock(&pool.lock);
    if (--pool.busy == 0)
        pthread_cond_signal(&pool.finished);
}

static void *serve(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        while (pool.next >= pool.count)
            pthread_cond_wait(&pool.posted, &pool.lock);
        take_jobs();
    }
    return unused;
}

/* If the system refuses a thread, those already running do its share. */
static void start_helpers(int wanted)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    while (pool.started < wanted && pthread_create(&thread, &attributes, serve, NULL) == 0)
        pool.started++;
    pthread_attr_destroy(&attributes);
}

void parallel_for(int count, void (*job)(void *context, int index), void *context)
{
    if (inside_job || count <= 1 || thread_count() == 1) {
        for (int index = 0; index < count; index++)
            job(context, index);
        return;
    }
    start_helpers(MIN(count, thread_count()) - 1);
    pthread_mutex_lock(&pool.lock);
    pool.job = job;
    pool.context = context;
    pool.count = count;
    pool.next = 0;
    pthread_cond_broadcast(&pool.posted);
    take_jobs();
    while (pool.busy)
        pthread_cond_wait(&pool.finished, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

struct ranges {
    size_t count, grain;
    void (*job)(void *context, size_t begin, size_t end);
    void *context;
};

static void run_range(void *context, int index)
{
    const struct ranges *ranges = context;
    size_t begin = (size_t)index * ranges->grain;
    ranges->job(ranges->context, begin, MIN(begin + ranges->grain, ranges->count));
}

void parallel_ranges(size_t count, size_t grain,
                     void (*job)(void *context, size_t begin, size_t end), void *context)
{
    struct ranges ranges = { count, grain, job, context };
    parallel_for((int)((count + grain - 1) / grain), run_range, &ranges);
}
