/* Each shape finds how much of each pixel of a row it covers, near its edges only, and leaves
 * the stretches between edges as runs of one coverage. */
#include "draw/brush.h"

/* The pixels whose centres lie in [low, high]. */
static inline struct span pixels_within(const struct brush *brush, double low, double high)
{
    int width = brush->info->width;
    return (struct span){ held_to(ceil(low), 0, width), held_to(floor(high) + 1, 0, width) };
}

static int compare_pieces(const void *a, const void *b)
{
    return ((const struct span *)a)->begin - ((const struct span *)b)->begin;
}

/* Sorts them and joins those that meet. Returns how many are left. */
static size_t join_pieces(struct span *pieces, size_t count)
{
    if (count > 16)
        qsort(pieces, count, sizeof *pieces, compare_pieces);
    for (size_t i = 1; i < count; i++) {
        struct span piece = pieces[i];
        size_t j = i;
        for (; j && pieces[j - 1].begin > piece.begin; j--)
            pieces[j] = pieces[j - 1];
        pieces[j] = piece;
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept && pieces[i].begin <= pieces[kept - 1].end)
            pieces[kept - 1].end = MAX(pieces[kept - 1].end, pieces[i].end);
        else
            pieces[kept++] = pieces[i];
    return kept;
}

/* Multiplying first keeps ties exact for whole coordinates. The segment must not be level. */
static inline double x_at(const struct segment *s, double y)
{
    return s->from.x + (y - s->from.y) * (s->to.x - s->from.x) / (s->to.y - s->from.y);
}

/* The pixels nearest to where a segment crosses the grid lines, which are Bresenham's. */
static struct span trace_thin(const struct brush *brush, const struct segment *s, double y)
{
    double left = MIN(s->from.x, s->to.x), right = MAX(s->from.x, s->to.x);
    if (s->to.y < y - 0.5 || s->from.y >= y + 0.5)
        return (struct span){ 0, 0 };
    if (s->from.y < s->to.y) {
        double enter = x_at(s, y - 0.5), leave = x_at(s, y + 0.5);
        left = ceil(MAX(left, enter <= leave ? enter : floor(leave) + 1));
        right = floor(MIN(right, enter <= leave ? ceil(leave) - 1 : enter));
        if (s->from.y <= y && y <= s->to.y && left > right)
            left = right = floor(x_at(s, y) + 0.5);
    }
    struct span xs = pixels_within(brush, left, right);
    for (int x = xs.begin; x < xs.end; x++)
        brush->coverage[x] = 1;
    return xs;
}

/* For a pixel at `distance` from the middle of a stroke. */
ALWAYS_INLINE vfloat stroke_coverage(vfloat distance, float half_width, bool aliased)
{
    if (aliased)
        return vselect(distance < half_width, vsplat(1), vsplat(0));
    return vclamp(half_width + 0.5F - distance, 0, MIN(2 * half_width, 1));
}

/* Keeps the greatest coverage, so that where segments meet nothing is painted twice. */
static struct span trace_wide(const struct brush *brush, const struct segment *s, double y,
                              float half_width)
{
    double reach = half_width + 0.5, dx = s->to.x - s->from.x, dy = s->to.y - s->from.y;
    if (y < s->from.y - reach || y > s->to.y + reach)
        return (struct span){ 0, 0 };
    double left = MIN(s->from.x, s->to.x) - reach, right = MAX(s->from.x, s->to.x) + reach;
    double length = sqrt(dx * dx + dy * dy), ux = length > 0 ? dx / length : 1,
           uy = length > 0 ? dy / length : 0;
    if (uy > 1e-9) {
        double middle = (y - s->from.y) * ux, slant = 1 / uy;
        left = MAX(left, s->from.x + (middle - reach) * slant);
        right = MIN(right, s->from.x + (middle + reach) * slant);
    }
    struct span xs = pixels_within(brush, left, right);
    /* The nudge settles ties, so that an aliased line of even width has that many pixels. */
    double nudge = brush->aliased ? 0x1p-10 : 0, py = y - s->from.y + nudge / 2;
    for (int x = xs.begin; x < xs.end; x += LANES) {
        double px = x - s->from.x + nudge, along = px * ux + py * uy;
        vfloat ahead = vto_float(LANE_INDEX) * (float)ux;
        vfloat across = (float)(px * uy - py * ux) + vto_float(LANE_INDEX) * (float)uy;
        vfloat beyond =
            vmax(vmax((float)-along - ahead, (float)(along - length) + ahead), vsplat(0));
        vfloat covered =
            stroke_coverage(vsqrt(across * across + beyond * beyond), half_width, brush->aliased);
        covered = vselect(LANE_INDEX + x < xs.end, covered, vsplat(0));
        vstore(brush->coverage + x, vmax(covered, vload(brush->coverage + x)));
    }
    return xs;
}

static void stroke_row(const struct brush *brush, size_t count, int y, float width)
{
    size_t pieces = 0;
    for (size_t i = 0; i < count; i++) {
        struct span xs = brush->aliased && width <= 1
                             ? trace_thin(brush, &brush->nearby[i], y)
                             : trace_wide(brush, &brush->nearby[i], y, width / 2);
        brush->pieces[pieces] = xs;
        pieces += xs.begin < xs.end;
    }
    pieces = join_pieces(brush->pieces, pieces);
    for (size_t i = 0; i < pieces; i++)
        paint_covered(brush, brush->pieces[i]);
}

/* The integral up to t of a ramp that rises from 0 to 1 between 0 and 1. */
static inline double ramp_area(double t)
{
    return t <= 0 ? 0 : t < 1 ? t * t / 2 : t - 0.5;
}

/* Adds to `coverage` the change, from each pixel to the next, in the signed area that lies to the
 * right of an edge. Aliased, a pixel is all on the side that its centre is. */
static struct span trace_edge(const struct brush *brush, struct segment s, double y)
{
    int width = brush->info->width;
    double sign = s.from.y < s.to.y ? 1 : -1;
    if (sign < 0) /* two polygons must compute a shared edge alike */
        s = (struct segment){ s.to, s.from };
    if (brush->aliased) {
        if (y < s.from.y || y >= s.to.y)
            return (struct span){ 0, 0 };
        int x = held_to(ceil(x_at(&s, y)), 0, width);
        brush->coverage[x] += (float)sign;
        return (struct span){ x, x + 1 };
    }
    double top = MAX(s.from.y, y - 0.5), bottom = MIN(s.to.y, y + 0.5);
    if (top >= bottom)
        return (struct span){ 0, 0 };
    double a = x_at(&s, top), b = x_at(&s, bottom), left = MIN(a, b), right = MAX(a, b);
    struct span xs = { held_to(floor(left + 0.5), 0, width),
                       held_to(ceil(right + 0.5), 0, width) + 1 };
    double height = sign * (bottom - top), before = 0;
    for (int x = xs.begin; x < xs.end; x++) {
        double share =
            right - left < 1e-6
                ? CLAMP(x + 0.5 - left, 0, 1)
                : (ramp_area(x + 0.5 - left) - ramp_area(x + 0.5 - right)) / (right - left);
        brush->coverage[x] += (float)(height * (share - before));
        before = share;
    }
    return xs;
}

static inline float even_odd(float winding)
{
    return fabsf(winding - 2 * rintf(winding / 2));
}

static void region_row(const struct brush *brush, size_t count, int y)
{
    size_t pieces = 0;
    for (size_t i = 0; i < count; i++) {
        struct span xs = trace_edge(brush, brush->nearby[i], y);
        brush->pieces[pieces] = xs;
        pieces += xs.begin < xs.end;
    }
    pieces = join_pieces(brush->pieces, pieces);
    float winding = 0;
    int width = brush->info->width, done = 0;
    for (size_t i = 0; i < pieces; i++) {
        struct span xs = { brush->pieces[i].begin, MIN(brush->pieces[i].end, width) };
        paint_run(brush, (struct span){ done, xs.begin }, even_odd(winding));
        for (int x = xs.begin; x < xs.end; x++) {
            winding += brush->coverage[x];
            brush->coverage[x] = even_odd(winding);
        }
        paint_covered(brush, xs);
        done = xs.end;
    }
    brush->coverage[width] = 0;
}

/* Half the chord of a circle at dy from its centre, or -1 where there is none. */
static inline double half_chord(double radius, double dy)
{
    return radius >= dy ? sqrt((radius - dy) * (radius + dy)) : -1;
}

/* Bresenham's circle, by the rule of trace_thin. */
static void thin_circle_row(const struct brush *brush, const struct shape *shape, int y)
{
    double x = floor(shape->circle.center.x + 0.5), radius = floor(shape->circle.radius + 0.5);
    double dy = fabs(y - floor(shape->circle.center.y + 0.5));
    if (dy > radius)
        return;
    double outer = MAX(floor(half_chord(radius, fabs(dy - 0.5))), rint(half_chord(radius, dy)));
    double inner = shape->pen.fill ? 0 : MIN(floor(half_chord(radius, dy + 0.5)) + 1, outer);
    paint_run(brush, pixels_within(brush, x - outer, x - MAX(inner, 1)), 1);
    paint_run(brush, pixels_within(brush, x + inner, x + outer), 1);
}

static void circle_row(const struct brush *brush, const struct shape *shape, int y)
{
    /* A disc is a stroke of no length. */
    double x = shape->circle.center.x, dy = fabs(y - shape->circle.center.y);
    double middle = shape->pen.fill ? 0 : shape->circle.radius;
    float half_width = shape->pen.fill ? (float)shape->circle.radius : shape->pen.width / 2;
    double outer = half_chord(middle + half_width + 0.5, dy);
    double inner = half_chord(shape->pen.fill ? half_width - 0.5 : middle - half_width - 0.5, dy);
    if (outer < 0)
        return;
    struct span all = pixels_within(brush, x - outer, x + outer), core = { all.end, all.end };
    if (inner > 4) {
        core = pixels_within(brush, x - inner, x + inner);
        paint_run(brush, core, shape->pen.fill);
    }
    struct span sides[2] = { { all.begin, core.begin }, { core.end, all.end } };
    for (int side = 0; side < 2; side++) {
        struct span xs = sides[side];
        for (int at = xs.begin; at < xs.end; at += LANES) {
            vfloat dx = (float)(at - x) + vto_float(LANE_INDEX);
            vfloat distance = vabs(vsqrt(dx * dx + (float)(dy * dy)) - (float)middle);
            vfloat covered = stroke_coverage(distance, half_width, brush->aliased);
            vstore(brush->coverage + at, vselect(LANE_INDEX + at < xs.end, covered, vsplat(0)));
        }
        if (xs.begin < xs.end)
            paint_covered(brush, xs);
    }
}

static void stencil_row(const struct brush *brush, const struct shape *shape, int y)
{
    int left = shape->stencil.x;
    const uint8_t *bytes =
        shape->stencil.coverage + (size_t)(y - shape->stencil.y) * shape->stencil.width;
    struct span xs = pixels_within(brush, left, left + shape->stencil.width - 1);
    for (int x = xs.begin; x < xs.end; x++)
        brush->coverage[x] =
            brush->aliased ? (float)(bytes[x - left] > 127) : (float)bytes[x - left] / 255;
    paint_covered(brush, xs);
}

/* Strokes come out pointing down, so that a line is the same from either end. */
static size_t gather_nearby(const struct brush *brush, const struct canvas *canvas,
                            const struct shape *shape, struct span rows)
{
    bool snaps = shape->type == SHAPE_LINES && brush->aliased && shape->pen.width <= 1;
    double reach = shape->pen.width / 2 + 1;
    size_t count = 0;
    for (size_t i = 0; i < shape->segments.count; i++) {
        struct segment s = canvas->segments.items[shape->segments.first + i];
        if (MAX(s.from.y, s.to.y) + reach < rows.begin || MIN(s.from.y, s.to.y) - reach > rows.end)
            continue;
        if (snaps)
            s = (struct segment){ { floor(s.from.x + 0.5), floor(s.from.y + 0.5) },
                                  { floor(s.to.x + 0.5), floor(s.to.y + 0.5) } };
        if (shape->type != SHAPE_REGION && s.from.y > s.to.y)
            s = (struct segment){ s.to, s.from };
        brush->nearby[count++] = s;
    }
    return count;
}

static void paint_shape(const struct source *self, struct brush *brush, const struct shape *shape,
                        struct span rows)
{
    dip(brush, &shape->pen);
    size_t count = shape->type <= SHAPE_REGION ? gather_nearby(brush, self->state, shape, rows) : 0;
    bool thin = brush->aliased && (shape->pen.fill || shape->pen.width <= 1);
    for (int y = rows.begin; y < rows.end; y++) {
        brush->row = self->row[y];
        if (shape->type == SHAPE_STENCIL)
            stencil_row(brush, shape, y);
        else if (shape->type == SHAPE_CIRCLE)
            (thin ? thin_circle_row : circle_row)(brush, shape, y);
        else if (shape->type == SHAPE_REGION)
            region_row(brush, count, y);
        else
            stroke_row(brush, count, y, shape->pen.width);
    }
}

void PER_ISA(paint_band)(const struct source *self, struct span rows)
{
    const struct canvas *canvas = self->state;
    struct brush brush = {
        .info = &self->info,
        .coverage = scratch_zeros(((size_t)self->info.width + 1 + LANES) * sizeof(float)),
        .pieces = scratch_alloc(canvas->most_segments * sizeof(struct span)),
        .nearby = scratch_alloc(canvas->most_segments * sizeof(struct segment)),
    };
    for (int y = rows.begin; y < rows.end; y++)
        memcpy(self->row[y], self->input->row[y], row_bytes(&self->info));
    for (size_t i = 0; i < canvas->rows.count; i++) {
        struct span shared = { MAX(rows.begin, canvas->rows.items[i].begin),
                               MIN(rows.end, canvas->rows.items[i].end) };
        if (shared.begin < shared.end)
            paint_shape(self, &brush, &canvas->shapes.items[i], shared);
    }
}
