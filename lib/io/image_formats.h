/* One reader and one writer for each image format.
 *
 * A reader starts at the format's magic number, and leaves the input after the image once its
 * source has run to the end. A writer takes only what its format holds: stream/sink.c converts. */
#pragma once

#include "image/source.h"
#include "io/input.h"
#include "io/output.h"

struct source *netpbm_read(struct input *in);
struct source *pfm_read(struct input *in);
struct source *png_read(struct input *in);
struct source *jpeg_read(struct input *in);
struct source *radiance_read(struct input *in);
struct source *flo_read(struct input *in);
struct source *npy_read(struct input *in);

void netpbm_write(struct output *out, struct source *source); /* the simplest of P4 to P7 */
void pam_write(struct output *out, struct source *source);
void pfm_write(struct output *out, struct source *source);
void png_write(struct output *out, struct source *source);
void jpeg_write(struct output *out, struct source *source, int quality);
void radiance_write(struct output *out, struct source *source);
void flo_write(struct output *out, struct source *source);
void npy_write(struct output *out, struct source *source);
