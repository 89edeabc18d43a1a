/* The state of a training run on disk, from which it goes on as if it had never stopped. */
#pragma once

#include "learn/learn.h"
#include "learn/optimizer.h"

struct checkpoint {
    char *path; /* NULL if none is kept */
    bool named; /* by --checkpoint, rather than after the model */
    uint64_t fingerprint;
    double due, interval;
};

/* --checkpoint, or else the model's name and ".checkpoint" if that is a regular file. */
struct checkpoint checkpoint_for(const struct learn_options *options, uint64_t fingerprint);

/* The steps already taken, which are 0 if there is no file. One from another run is refused if it
 * was named, and else passed over with a warning. */
long checkpoint_load(const struct checkpoint *checkpoint, struct optimizer *optimizer, long steps);

/* True at first, and then at intervals that grow to half a minute. */
bool checkpoint_due(const struct checkpoint *checkpoint);

/* The old file stays whole until the new one is. */
void checkpoint_save(struct checkpoint *checkpoint, const struct optimizer *optimizer, long step);
