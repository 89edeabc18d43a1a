#include "recon/board_views.h"

#include "base/fail.h"
#include "feature/chessboard.h"
#include "recon/calibrate.h"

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
    for (int i = 0; view->used && i < board->columns * board->rows; i++) {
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

known_view_list find_board_views(struct image_stream *stream, int columns, int rows, double square,
                                 int sides)
{
    known_view_list views = { 0 };
    LIST(struct lattice) boards = { 0 };
    for (struct source *frame; (frame = stream_next(stream));) {
        struct camera size = { .width = frame->info.width, .height = frame->info.height };
        *LIST_ADD(boards) = find_chessboard(frame, columns, rows);
        frame_end();
        const char *name = stream_still_name(stream);
        *LIST_ADD(views) = (struct known_view){ .name = name ? xprintf("%s", name) : NULL,
                                                .frame = stream->frame,
                                                .camera = size,
                                                .used = true };
    }
    if (views.count % sides || views.count == 0)
        fail("a rig needs as many right views as left ones, but there are %zu in all", views.count);
    check_some_found(boards.items, boards.count, columns, rows);
    size_t count = views.count / sides;
    for (size_t first = 0; first < views.count; first += count) {
        struct camera usual = usual_size(views.items + first, boards.items + first, count);
        for (size_t i = first; i < first + count; i++) {
            if (first && boards.items[i].corners && boards.items[i - first].corners)
                turn_board_like(&boards.items[i], &boards.items[i - first]);
            accept_view(&views.items[i], &boards.items[i], &usual, square);
        }
    }
    for (size_t i = 0; i < boards.count; i++)
        free(boards.items[i].corners);
    free(boards.items);
    return views;
}
