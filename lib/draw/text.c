/* The text of canvas.h: FreeType renders each glyph once, and the canvas paints it as a stencil. */
#include "base/fail.h"
#include "base/random.h"
#include "base/utf8.h"
#include "draw/canvas.h"
#include "image/samples.h"

#include <ft2build.h>
#include FT_FREETYPE_H
#include <unistd.h>

enum { BUCKETS = 1024, REPLACEMENT_CHARACTER = 0xFFFD };

struct glyph {
    uint32_t character;
    unsigned index;
    int size, left, top, width, height, advance;
    struct glyph *next;
    uint8_t coverage[];
};

static const char *font_path;
static FT_Library library;
static FT_Face face;
static struct glyph *glyphs[BUCKETS];

void text_use_font(const char *path)
{
    font_path = path;
}

static const char *find_font(void)
{
    static const char *const usual[] = { "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf",
                                         "/usr/share/fonts/dejavu-sans-fonts/DejaVuSans.ttf",
                                         "/usr/share/fonts/dejavu/DejaVuSans.ttf",
                                         "/usr/share/fonts/TTF/DejaVuSans.ttf",
                                         "/usr/share/fonts/truetype/DejaVuSans.ttf" };
    const char *chosen = getenv("LIGHTPIPE_FONT");
    if (chosen && *chosen)
        return chosen;
    for (int i = 0; i < COUNT(usual); i++)
        if (access(usual[i], R_OK) == 0)
            return usual[i];
    fail("found no font: install fonts-dejavu-core, or set LIGHTPIPE_FONT to a font file");
}

static void use_size(int size)
{
    if (!face) {
        font_path = font_path ? font_path : find_font();
        if (FT_Init_FreeType(&library) || FT_New_Face(library, font_path, 0, &face) ||
            !FT_IS_SCALABLE(face))
            fail_at(font_path, 0, "cannot be read as a TrueType or OpenType font");
    }
    if (face->size->metrics.y_ppem != size && FT_Set_Pixel_Sizes(face, 0, size))
        fail_at(font_path, 0, "the font has no size %d", size);
}

/* At the size in use. */
static const struct glyph *find_glyph(uint32_t character, int size)
{
    struct glyph **bucket = &glyphs[scramble(character * 4099 + size) % BUCKETS];
    for (const struct glyph *glyph = *bucket; glyph; glyph = glyph->next)
        if (glyph->character == character && glyph->size == size)
            return glyph;
    unsigned index = FT_Get_Char_Index(face, character);
    if (!index)
        WARN_ONCE("the font lacks U+%04X; LIGHTPIPE_FONT names another font file", character);
    if (FT_Load_Glyph(face, index, FT_LOAD_RENDER | FT_LOAD_NO_BITMAP))
        fail_at(font_path, 0, "the font cannot draw U+%04X", character);
    const FT_Bitmap *bitmap = &face->glyph->bitmap;
    struct glyph *glyph = xmalloc(sizeof *glyph + (size_t)bitmap->width * bitmap->rows);
    *glyph = (struct glyph){ .character = character,
                             .index = index,
                             .size = size,
                             .left = face->glyph->bitmap_left,
                             .top = face->glyph->bitmap_top,
                             .width = (int)bitmap->width,
                             .height = bitmap->width ? (int)bitmap->rows : 0,
                             .advance = (int)((face->glyph->advance.x + 32) / 64),
                             .next = *bucket };
    for (ptrdiff_t y = 0; y < glyph->height; y++)
        memcpy(glyph->coverage + y * glyph->width, bitmap->buffer + y * bitmap->pitch,
               bitmap->width);
    return *bucket = glyph;
}

/* A byte that is not UTF-8, as in an old file name, becomes the replacement character. */
static uint32_t take_character(const char **text)
{
    uint32_t character;
    int length = utf8_decode(*text, &character);
    *text += MAX(length, 1);
    return length ? character : REPLACEMENT_CHARACTER;
}

/* Only measures if there is no canvas. */
static struct text_size lay_out(struct canvas *canvas, struct spot first, const char *text,
                                int size, struct pen pen)
{
    size = CLAMP(size, 1, MAX_TEXT_SIZE);
    use_size(size);
    int ascent = (int)(face->size->metrics.ascender / 64), x = 0;
    int line_height = ascent - (int)(face->size->metrics.descender / 64);
    struct text_size extent = { 0, line_height };
    for (unsigned previous = 0; *text && extent.height < 2 * MAX_SIDE;) {
        uint32_t character = take_character(&text);
        if (character == '\n') {
            extent.height += line_height;
            previous = x = 0;
        }
        if ((character < ' ' && character != '\t') || x > 2 * MAX_SIDE)
            continue;
        const struct glyph *glyph = find_glyph(MAX(character, ' '), size);
        FT_Vector kerning;
        if (previous && !FT_Get_Kerning(face, previous, glyph->index, FT_KERNING_DEFAULT, &kerning))
            x += (int)(kerning.x / 64);
        int top = extent.height - line_height + ascent - glyph->top;
        if (canvas && glyph->height)
            canvas_stencil(canvas, (struct spot){ first.x + x + glyph->left, first.y + top },
                           glyph->width, glyph->height, glyph->coverage, pen);
        x += glyph->advance;
        extent.width = MAX(extent.width, x);
        previous = glyph->index;
    }
    return extent;
}

void canvas_text(struct canvas *canvas, struct spot first, const char *text, int size,
                 struct pen pen)
{
    lay_out(canvas, first, text, size, pen);
}

struct text_size text_measure(const char *text, int size)
{
    return lay_out(NULL, (struct spot){ 0 }, text, size, (struct pen){ 0 });
}

static int caption_padding(int size)
{
    return divide_up(size, 5);
}

struct text_size caption_measure(const char *text, int size)
{
    struct text_size extent = text_measure(text, size);
    return (struct text_size){ extent.width + 2 * caption_padding(size), extent.height };
}

struct pen contrasting_pen(struct pen pen)
{
    float luma = LUMA_RED * pen.color[0] + LUMA_GREEN * pen.color[1] + LUMA_BLUE * pen.color[2];
    float level = luma < 0.5F;
    return (struct pen){ .color = { level, level, level, 1 }, .width = 1, .aliased = pen.aliased };
}

void canvas_caption(struct canvas *canvas, struct spot first, const char *text, int size,
                    struct pen pen)
{
    struct text_size box = caption_measure(text, size);
    struct pen ink = contrasting_pen(pen);
    pen.fill = pen.aliased = true;
    canvas_box(canvas, first, box.width, box.height, pen);
    first.x += caption_padding(size);
    canvas_text(canvas, first, text, size, ink);
}
