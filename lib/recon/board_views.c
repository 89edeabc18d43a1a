#include "recon/board_views.h"

#include "base/fail.h"
#include "base/threads.h"
#include "feature/chessboard.h"
#include "image/frame.h"
#include "recon/calibrate.h"

#include <pthread.h>

enum { MOST_SEARCHERS = 8 }; /* each holds a frame */

/* That of most of the views that show the board, by Boyer and Moore's vote. */
static struct camera usual_size(const struct known_view *views, const struct lattice *boards,
                                size_t count)
{
    struct camera usual = views->camera;
    for (size_t i = 0, lead = 0; i < count; i++) {
        if (!boards[i].corners)
            continue;
        usual = lead ? usual : views[i].camera;
        lead +=
            views[i].camera.width == usual.width && views[i].camera.height == usual.height ? 1 : -1;
    }
    return usual;
}

static void accept_view(struct known_view *view, const struct lattice *board,
                        const struct camera *usual, double square)
{
    if (!board->corners && MIN(board->columns, board->rows) >= 3)
        give_up_view(view, "the largest whole grid in it has %dx%d inner corners", board->columns,
                     board->rows);
    else if (!board->corners)
        give_up_view(view, "it shows no chessboard");
    else if (view->camera.width != usual->width || view->camera.height != usual->height)
        give_up_view(view, "it is %dx%d, and the others are %dx%d", view->camera.width,
                     view->camera.height, usual->width, usual->height);
    view->camera = *usual;
    for (int i = 0; view->used && board->corners && i < board->columns * board->rows; i++) {
        int column = i % board->columns, row = board->rows - 1 - i / board->columns;
        *LIST_ADD(view->points) =
            (struct known_point){ { square * column, square * row, 0 },
                                  { board->corners[i][0], board->corners[i][1] } };
    }
}

static void check_some_found(const struct lattice *boards, size_t count, int columns, int rows)
{
    const struct lattice *largest = boards;
    for (size_t i = 0; i < count; i++) {
        if (boards[i].corners)
            return;
        largest = boards[i].columns * boards[i].rows > largest->columns * largest->rows ? &boards[i]
                                                                                        : largest;
    }
    if (MIN(largest->columns, largest->rows) >= 3)
        fail_no_answer(
            "no image shows %dx%d inner corners, but one shows %dx%d; is that the --board?",
            columns, rows, largest->columns, largest->rows);
    fail_no_answer("no image shows a chessboard");
}

struct search {
    struct image_stream *stream;
    int columns, rows;
    known_view_list views;
    LIST(struct lattice) boards;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* A copy, since the stream moves on. Entered with the lock held. */
static bool take_frame(struct search *search, struct image *image)
{
    struct source *frame = search->stream ? stream_next(search->stream) : NULL;
    if (!frame) {
        search->stream = NULL;
        return false;
    }
    *image = source_to_image(frame);
    frame_end();
    const char *name = stream_still_name(search->stream);
    *LIST_ADD(search->views) =
        (struct known_view){ .name = name ? xprintf("%s", name) : NULL,
                             .frame = search->stream->frame,
                             .camera = { .width = image->info.width, .height = image->info.height },
                             .used = true };
    *LIST_ADD(search->boards) = (struct lattice){ 0 };
    return true;
}

/* Frames are read in turn and searched side by side. */
static void search_frames(void *context, int searcher)
{
    (void)searcher;
    struct search *search = context;
    pthread_mutex_lock(&lock);
    for (struct image image; take_frame(search, &image);) {
        size_t index = search->boards.count - 1;
        pthread_mutex_unlock(&lock);
        struct lattice board =
            find_chessboard(source_of_image(&image), search->columns, search->rows);
        frame_free();
        image_free(&image);
        pthread_mutex_lock(&lock);
        search->boards.items[index] = board;
    }
    pthread_mutex_unlock(&lock);
}

known_view_list find_board_views(struct image_stream *stream, int columns, int rows, double square,
                                 int sides)
{
    struct search search = { .stream = stream, .columns = columns, .rows = rows };
    parallel_for(MIN(thread_count(), MOST_SEARCHERS), search_frames, &search);
    known_view_list views = search.views;
    struct lattice *boards = search.boards.items;
    if (views.count % sides || views.count == 0)
        fail("a rig needs as many right views as left ones, but there are %zu in all", views.count);
    check_some_found(boards, views.count, columns, rows);
    size_t count = views.count / sides;
    for (size_t first = 0; first < views.count; first += count) {
        struct camera usual = usual_size(views.items + first, boards + first, count);
        for (size_t i = first; i < first + count; i++) {
            if (first && boards[i].corners && boards[i - first].corners)
                turn_board_like(&boards[i], &boards[i - first]);
            accept_view(&views.items[i], &boards[i], &usual, square);
        }
    }
    for (size_t i = 0; i < views.count; i++)
        free(boards[i].corners);
    free(boards);
    return views;
}
