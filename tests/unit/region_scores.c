/* Scores of masks and labels against values worked out by hand, and by counting pairs. */
#include "check.h"
#include "segment/runs.h"
#include "segment/scores.h"

/* One row, with a digit for each pixel. */
static struct source *row_of(const char *digits, enum image_kind kind)
{
    struct image_info info = labels_info((int)strlen(digits), 1, 9);
    info.kind = kind;
    struct image image = frame_image(&info);
    for (int x = 0; x < info.width; x++)
        image.pixels[x] = (uint8_t)((digits[x] - '0') * (kind == KIND_MASK ? UINT8_MAX : 1));
    return source_of_image(&image);
}

static void check(const char *truth, const char *result, enum image_kind kind, double tolerance,
                  double overlap, double covering, double boundary_f)
{
    struct region_scores scores =
        compare_regions(row_of(truth, kind), row_of(result, kind), tolerance);
    double agreed = 0, pairs = 0;
    for (size_t i = 0; truth[i]; i++)
        for (size_t k = 0; k < i; k++, pairs++)
            agreed += (truth[i] == truth[k]) == (result[i] == result[k]);
    CHECK(fabs(scores.overlap - overlap) + fabs(scores.covering - covering) +
                  fabs(scores.rand - agreed / pairs) + fabs(scores.boundary_f - boundary_f) <
              1e-12,
          "%s against %s: %g %g %g %g", result, truth, scores.overlap, scores.covering, scores.rand,
          scores.boundary_f);
    frame_end();
}

int main(void)
{
    check("0000", "0000", KIND_MASK, 0, 1, 1, 1);
    check("0011", "0000", KIND_MASK, 9, 0, 0.5, 0);
    check("00111100", "00011100", KIND_MASK, 0, 0.75, (0.8 + 0.75) / 2, 0.5);
    check("00111100", "00011100", KIND_MASK, 1, 0.75, (0.8 + 0.75) / 2, 1);
    check("111222", "222111", KIND_LABELS, 0, 0, 1, 1);
    check("11112222", "11332222", KIND_LABELS, 1, (0.5 + 1 + 0) / 3, 0.75, 2 / 3.0);
    return 0;
}
