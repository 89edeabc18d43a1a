/* FFTW's plans, made without timing so that results repeat, and kept for later frames.
 * Complex values are pairs of floats, and the inverse is not divided by the size. */
#pragma once

#include "base/common.h"

enum fft_direction { FFT_FORWARD, FFT_INVERSE };

struct fft;

/* `count` transforms of `length`, side by side: value i of line k is at i * count + k. */
const struct fft *fft_of_lines(int length, int count, enum fft_direction direction);

/* Both buffers are aligned as buffer_alloc's are, and distinct. It spoils `in`. */
void fft_run(const struct fft *fft, float *out, float *in);
