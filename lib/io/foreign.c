#include "io/foreign.h"

#include "base/fail.h"
#include "base/text.h"

#include <string.h>
#include <strings.h>

struct signature {
    size_t offset;
    const char *magic;
    size_t length;
    const char *format, *remedy;
};

#define MAGIC(text) text, sizeof(text) - 1
#define MAGICK "convert it with `convert FILE pam:-` (ImageMagick)"
#define FFMPEG "convert it with `ffmpeg -i FILE -f image2pipe -c:v ppm -`"
#define ICONV "convert it with `iconv -f UTF-16 -t UTF-8`"
#define RENDER "objrender makes a picture of it"

static const struct signature signatures[] = {
    { 0, MAGIC("GIF8"), "a GIF image", "convert it with `giftopnm FILE`" },
    { 0, MAGIC("II*\0"), "a TIFF image", "convert it with `tifftopnm FILE`" },
    { 0, MAGIC("MM\0*"), "a TIFF image", "convert it with `tifftopnm FILE`" },
    { 0, MAGIC("II+\0"), "a BigTIFF image", MAGICK },
    { 8, MAGIC("WEBP"), "a WebP image", "convert it with `dwebp FILE -pam -o -`" },
    { 0, MAGIC("BM"), "a BMP image", "convert it with `bmptopnm FILE`" },
    { 0, MAGIC("v/1\1"), "an OpenEXR image", "convert it with `convert FILE pfm:-`" },
    { 0, MAGIC("8BPS"), "a Photoshop image", MAGICK },
    { 0, MAGIC("qoif"), "a QOI image", MAGICK },
    { 4, MAGIC("jP  "), "a JPEG 2000 image", MAGICK },
    { 4, MAGIC("JXL "), "a JPEG XL image", MAGICK },
    { 0, MAGIC("\xFF\x0A"), "a JPEG XL image", MAGICK },
    { 4, MAGIC("ftypavif"), "an AVIF image", MAGICK },
    { 4, MAGIC("ftyphei"), "a HEIC image", MAGICK },
    { 4, MAGIC("ftypmif1"), "a HEIF image", MAGICK },
    { 4, MAGIC("ftyp"), "an MP4 or QuickTime video", FFMPEG },
    { 8, MAGIC("AVI "), "an AVI video", FFMPEG },
    { 0, MAGIC("\x1A\x45\xDF\xA3"), "a Matroska or WebM video", FFMPEG },
    { 0, MAGIC("YUV4MPEG"), "a Y4M video", FFMPEG },
    { 0, MAGIC("%PDF"), "a PDF document", "convert it with `pdftoppm FILE`" },
    { 0, MAGIC("\x1F\x8B"), "gzip data", "unpack it with `zcat FILE`" },
    { 0, MAGIC("BZh"), "bzip2 data", "unpack it with `bzcat FILE`" },
    { 1, MAGIC("7zXZ"), "xz data", "unpack it with `xzcat FILE`" },
    { 0, MAGIC("\x28\xB5\x2F\xFD"), "Zstandard data", "unpack it with `zstdcat FILE`" },
    { 0, MAGIC("PK\3\4"), "a ZIP archive (or .npz, .xlsx, .3mf)", "unpack or export it first" },
    { 0, MAGIC("\xD0\xCF\x11\xE0"), "an Office file, such as .xls", "save it as CSV" },
    { 0, MAGIC("\xFF\xFE"), "UTF-16 text", ICONV },
    { 0, MAGIC("\xFE\xFF"), "UTF-16 text", ICONV },
    { 0, MAGIC("```"), "Markdown", "delete the lines of backticks" },
    { 0, MAGIC("glTF"), "a glTF model", RENDER },
    { 0, MAGIC("Kaydara FBX"), "an FBX model", RENDER },
    { 0, MAGIC("version https://git-lfs"), "a Git LFS pointer", "fetch it with `git lfs pull`" },
    { 0, MAGIC("ply\n"), "a PLY mesh", RENDER },
    { 0, MAGIC("\x89PNG"), "a PNG image", "check the file names" },
    { 0, MAGIC("\xFF\xD8\xFF"), "a JPEG image", "check the file names" },
    { 0, MAGIC("P5\n"), "a PGM image", "check the file names" },
    { 0, MAGIC("P6\n"), "a PPM image", "check the file names" },
    { 0, MAGIC("P7\n"), "a PAM image", "check the file names" },
};

void refuse_foreign(const char *name, const void *bytes, size_t count, const char *wanted)
{
    const char *text = bytes;
    for (int i = 0; i < COUNT(signatures); i++) {
        const struct signature *known = &signatures[i];
        if (count >= known->offset + known->length &&
            memcmp(text + known->offset, known->magic, known->length) == 0)
            fail_at(name, 0, "this is %s, not %s that lightpipe reads; %s", known->format, wanted,
                    known->remedy);
    }
    size_t at = 0;
    while (at < count && is_space(text[at]))
        at++;
    if (at == count || text[at] != '<')
        return;
    if (memmem(text, MIN(count, 1024), "<svg", 4))
        fail_at(name, 0, "this is an SVG drawing, not %s that lightpipe reads; %s", wanted, MAGICK);
    fail_at(name, 0, "this is an HTML or XML page, not %s; did a download fail?", wanted);
}
