/* The strip driver.
 *
 * A source yields an image's rows on request, a band at a time. Sources are stages that read
 * other sources, so an operation is a small graph that ends at a file. The driver computes each
 * band once, on any thread, after fetching the input rows that it needs, and frees it when every
 * reader has moved past. Band boundaries depend on the image alone, never on the threads.
 *
 * Build the whole graph before draining any of it. Sources last until frame_end(). */
#pragma once

#include "base/memory.h"
#include "image/edge.h"
#include "image/image.h"

struct source;

struct span {
    int begin, end;
};

/* Fills self->row[y] for y in `rows`. Several bands may run at once. */
typedef void band_fn(const struct source *self, struct span rows);

struct stage {
    struct image_info info;
    band_fn *run;
    void *state; /* for `run`; see FRAME_COPY */

    struct source *input;         /* the usual single input, or else: */
    struct source *const *inputs; /* several */
    int input_count;
    int optional_inputs; /* the last few are computed only where `run` calls source_fetch_optional
                          */

    int margin; /* input rows needed above and below a band */
    /* Instead of a margin: the rows of inputs[index] that a band needs. The driver clips them to
     * the image. Their beginning must not move up from one band to the next. */
    struct span (*needs)(const struct source *self, int index, struct span rows);

    int band_rows;   /* 0 picks a multiple of 16 that suits the cache and the margin */
    bool sequential; /* bands run one at a time from the top, as a decoder must */
    bool borrows;    /* `run` sets self->row[y] to memory that outlasts the frame, or has no rows */
    bool costly;     /* worth threads even for a small image */
};

struct source {
    struct image_info info;
    uint8_t **row; /* by y; readable for BUFFER_SLACK bytes past the end */
    void *state;
    struct source *input, **inputs; /* input is inputs[0] */
    int input_count;
    struct schedule *schedule; /* the driver's own */
};

struct source *source_new(const struct stage *stage);

/* A `needs` for a stage that may look anywhere. */
struct span all_input_rows(const struct source *self, int index, struct span rows);

/* The rows of an image that outlasts the frame's use of them. */
struct source *source_of_image(const struct image *image);

/* Computes all rows on all threads. `consume`, if given, sees each band in order, one at a time. */
void source_drain(struct source *source,
                  void (*consume)(void *context, const struct source *source, struct span rows),
                  void *context);

/* Keeps all rows until the frame ends, for stages that are built after a first pass. */
void source_keep(struct source *source);

/* Keeps and computes all rows, so that source->row[y] is valid for every y. */
void source_load(struct source *source);

/* A copy that outlasts the frame. */
struct image source_to_image(struct source *source);

/* Visits `input` in parallel bands that make no pixels; `run` leaves its results in `state`,
 * in slot rows.begin / band_rows so that they can be combined in a fixed order. */
void source_scan(struct stage stage);

/* For `run`, with its own rows: makes the optional inputs' rows valid too. */
void source_fetch_optional(const struct source *self, struct span rows);

/* A point operation that takes the same bands finds each still in the cache. */
int source_band_rows(const struct source *source);

/* How many rows from the top no reader needs any more. */
int source_rows_released(const struct source *source);

/* Row y by the edge rule, or NULL where that is all zeros. */
static inline const uint8_t *source_edge_row(const struct source *source, int y, enum edge edge)
{
    int inside = edge_index(edge, y, source->info.height);
    return inside < 0 ? NULL : source->row[inside];
}

/* A buffer that lasts until the running band is done. Not zeroed. */
ALLOCATOR void *scratch_alloc(size_t bytes);
ALLOCATOR void *scratch_zeros(size_t bytes);

/* Not for bands or jobs: zeroed memory, a copy of a value, or an image, until the frame ends. */
ALLOCATOR void *frame_alloc(size_t bytes);
#define FRAME_COPY(value) memcpy(frame_alloc(sizeof(value)), &(value), sizeof(value))
struct image frame_image(const struct image_info *info);

/* Calls `action` when the frame ends, before its memory goes. */
void frame_defer(void (*action)(void *context), void *context);

/* Runs sequential sources to their last row, so that their files are read through and checked,
 * then frees every source. */
void frame_end(void);

/* The same, without counting a frame as done. */
void frame_free(void);

/* A frame belongs to the thread that began it, until it is handed to one that has none. */
struct frame_memory {
    struct arena arena;
    LIST(struct deferred) deferred;
};
struct frame_memory frame_hand_over(void);
void frame_take_over(struct frame_memory memory);

/* Whether `run` is what fills the source's bands. */
bool source_is_made_by(const struct source *source, band_fn *run);
