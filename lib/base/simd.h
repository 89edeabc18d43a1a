/* Vectors for NAME.simd.c files, and the one place that knows about instruction sets.
 * Vectors never leave such a file; only pointers do. */
#pragma once

#include "base/common.h"
#include "base/isa.h"

#include <math.h>
#include <string.h>

#if VECTOR_BYTES == 64
#include <immintrin.h>
#define X86(operation) _mm512_##operation
#define EACH_QUAD(f, ...) \
    f(0, __VA_ARGS__), f(4, __VA_ARGS__), f(8, __VA_ARGS__), f(12, __VA_ARGS__)
#elif VECTOR_BYTES == 32
#include <immintrin.h>
#define X86(operation) _mm256_##operation
#define EACH_QUAD(f, ...) f(0, __VA_ARGS__), f(4, __VA_ARGS__)
#else
#ifdef __x86_64__
#include <emmintrin.h>
#define X86(operation) _mm_##operation
#endif
#define EACH_QUAD(f, ...) f(0, __VA_ARGS__)
#endif

typedef float vfloat __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vint __attribute__((vector_size(VECTOR_BYTES))); /* also masks: -1 or 0 */
typedef float vquad __attribute__((vector_size(16)));

enum { LANES = VECTOR_BYTES / 4 };

#define QUAD_INDICES(first, a, b, c, d) (first) + (a), (first) + (b), (first) + (c), (first) + (d)
#define LANE_INDEX ((vint){ EACH_QUAD(QUAD_INDICES, 0, 1, 2, 3) })

/* The same shuffle in each group of four lanes. Indices from LANES up pick from b. */
#if defined(__clang__) || __GNUC__ >= 12
#define SHUFFLE_QUADS(a, b, ...) __builtin_shufflevector(a, b, EACH_QUAD(QUAD_INDICES, __VA_ARGS__))
#else
#define SHUFFLE_QUADS(a, b, ...) \
    __builtin_shuffle(a, b, (vint){ EACH_QUAD(QUAD_INDICES, __VA_ARGS__) })
#endif

ALWAYS_INLINE vfloat vload(const float *from)
{
    vfloat v;
    memcpy(&v, from, sizeof v);
    return v;
}

ALWAYS_INLINE void vstore(float *to, vfloat v)
{
    memcpy(to, &v, sizeof v);
}

ALWAYS_INLINE vfloat vsplat(float value)
{
    return value - (vfloat){ 0 };
}

ALWAYS_INLINE vfloat vto_float(vint v)
{
    return __builtin_convertvector(v, vfloat);
}

ALWAYS_INLINE vint vtruncate(vfloat v)
{
    return __builtin_convertvector(v, vint);
}

ALWAYS_INLINE vfloat vselect(vint mask, vfloat yes, vfloat no)
{
#if VECTOR_BYTES == 32
    return _mm256_blendv_ps(no, yes, (vfloat)mask);
#else
    return (vfloat)((mask & (vint)yes) | (~mask & (vint)no));
#endif
}

ALWAYS_INLINE vint vselect_int(vint mask, vint yes, vint no)
{
    return (vint)vselect(mask, (vfloat)yes, (vfloat)no);
}

/* Both give b where either is NaN. */
ALWAYS_INLINE vfloat vmin(vfloat a, vfloat b)
{
#ifdef X86
    return X86(min_ps)(a, b);
#else
    return vselect(a < b, a, b);
#endif
}

ALWAYS_INLINE vfloat vmax(vfloat a, vfloat b)
{
#ifdef X86
    return X86(max_ps)(a, b);
#else
    return vselect(a > b, a, b);
#endif
}

/* NaN becomes low. */
ALWAYS_INLINE vfloat vclamp(vfloat v, float low, float high)
{
    return vmin(vmax(v, vsplat(low)), vsplat(high));
}

ALWAYS_INLINE vfloat vabs(vfloat v)
{
    return (vfloat)((vint)v & INT32_MAX);
}

ALWAYS_INLINE vfloat vsqrt(vfloat v)
{
#ifdef X86
    return X86(sqrt_ps)(v);
#else
    for (int i = 0; i < LANES; i++)
        v[i] = sqrtf(v[i]);
    return v;
#endif
}

/* For values that fit an int. */
ALWAYS_INLINE vfloat vfloor(vfloat v)
{
    vfloat whole = vto_float(vtruncate(v));
    return whole + vto_float(whole > v);
}

/* Bit i is set where lane i of the mask is. */
ALWAYS_INLINE unsigned vmask_bits(vint mask)
{
#if VECTOR_BYTES == 64
    return _mm512_movepi32_mask((__m512i)mask);
#elif defined(X86)
    return (unsigned)X86(movemask_ps)((vfloat)mask);
#else
    mask &= (vint){ 1, 2, 4, 8 };
    return (unsigned)(mask[0] | mask[1] | mask[2] | mask[3]);
#endif
}

ALWAYS_INLINE double vsum(vfloat v)
{
    double sum = 0;
    for (int i = 0; i < LANES; i++)
        sum += v[i];
    return sum;
}

/* GCC widens a generic byte vector lane by lane, hence the intrinsics. */
ALWAYS_INLINE vint vload_u8(const uint8_t *from)
{
#if VECTOR_BYTES == 64
    return (vint)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from));
#elif VECTOR_BYTES == 32
    return (vint)_mm256_cvtepu8_epi32(_mm_loadu_si64(from));
#elif defined(X86)
    int32_t bytes;
    memcpy(&bytes, from, sizeof bytes);
    __m128i zero = _mm_setzero_si128();
    return (vint)_mm_unpacklo_epi16(_mm_unpacklo_epi8(_mm_cvtsi32_si128(bytes), zero), zero);
#else
    return (vint){ from[0], from[1], from[2], from[3] };
#endif
}

ALWAYS_INLINE vint vload_u16(const uint16_t *from)
{
#if VECTOR_BYTES == 64
    return (vint)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from));
#elif VECTOR_BYTES == 32
    return (vint)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from));
#elif defined(X86)
    return (vint)_mm_unpacklo_epi16(_mm_loadl_epi64((const void *)from), _mm_setzero_si128());
#else
    return (vint){ from[0], from[1], from[2], from[3] };
#endif
}

/* Rounds four vectors to the nearest bytes, saturating. Values must fit an int. */
ALWAYS_INLINE void vstore_u8x4(uint8_t *to, const vfloat v[4])
{
#ifdef X86
    vint bytes =
        (vint)X86(packus_epi16)(X86(packs_epi32)(X86(cvtps_epi32)(v[0]), X86(cvtps_epi32)(v[1])),
                                X86(packs_epi32)(X86(cvtps_epi32)(v[2]), X86(cvtps_epi32)(v[3])));
    vint order = LANE_INDEX % (LANES / 4) * 4 + LANE_INDEX / (LANES / 4); /* packs work by quads */
#if VECTOR_BYTES == 64
    bytes = (vint)_mm512_permutexvar_epi32((__m512i)order, (__m512i)bytes);
#elif VECTOR_BYTES == 32
    bytes = (vint)_mm256_permutevar8x32_epi32((__m256i)bytes, (__m256i)order);
#else
    (void)order;
#endif
    memcpy(to, &bytes, sizeof bytes);
#else
    for (int i = 0; i < 4 * LANES; i++)
        to[i] = (uint8_t)(CLAMP(v[i / LANES][i % LANES], 0.0F, 255.0F) + 0.5F);
#endif
}

/* Four floats from each of at[0], at[step], ... */
ALWAYS_INLINE vfloat vload_quads(const float *const *at, size_t step)
{
#if VECTOR_BYTES == 64
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_loadu2_m128(at[step], at[0])),
                              _mm256_loadu2_m128(at[3 * step], at[2 * step]), 1);
#elif VECTOR_BYTES == 32
    return _mm256_loadu2_m128(at[step], at[0]);
#else
    (void)step;
    return vload(at[0]);
#endif
}

ALWAYS_INLINE void vstore_quads(float *to, size_t stride, vfloat v)
{
#if VECTOR_BYTES == 64
    _mm256_storeu2_m128(to + stride, to, _mm512_castps512_ps256(v));
    _mm256_storeu2_m128(to + 3 * stride, to + 2 * stride, _mm512_extractf32x8_ps(v, 1));
#elif VECTOR_BYTES == 32
    _mm256_storeu2_m128(to + stride, to, v);
#else
    (void)stride;
    vstore(to, v);
#endif
}

/* Transposes the 4x4 matrix in each group of four lanes. */
ALWAYS_INLINE void vtranspose_quads(vfloat v[4])
{
    vfloat low01 = SHUFFLE_QUADS(v[0], v[1], 0, 1, LANES, LANES + 1);
    vfloat high01 = SHUFFLE_QUADS(v[0], v[1], 2, 3, LANES + 2, LANES + 3);
    vfloat low23 = SHUFFLE_QUADS(v[2], v[3], 0, 1, LANES, LANES + 1);
    vfloat high23 = SHUFFLE_QUADS(v[2], v[3], 2, 3, LANES + 2, LANES + 3);
    v[0] = SHUFFLE_QUADS(low01, low23, 0, 2, LANES, LANES + 2);
    v[1] = SHUFFLE_QUADS(low01, low23, 1, 3, LANES + 1, LANES + 3);
    v[2] = SHUFFLE_QUADS(high01, high23, 0, 2, LANES, LANES + 2);
    v[3] = SHUFFLE_QUADS(high01, high23, 1, 3, LANES + 1, LANES + 3);
}

/* Lane i of v[k] becomes at[i][k]: four fields of LANES records, a vector each. */
ALWAYS_INLINE void vgather_transposed(vfloat v[4], const float *const at[LANES])
{
    UNROLLED_FOR (int k = 0; k < 4; k++)
        v[k] = vload_quads(at + k, 4);
    vtranspose_quads(v);
}

/* The same for records `stride` floats apart. */
ALWAYS_INLINE void vload_transposed(vfloat v[4], const float *from, size_t stride)
{
    const float *at[LANES];
    UNROLLED_FOR (size_t i = 0; i < LANES; i++)
        at[i] = from + i * stride;
    vgather_transposed(v, at);
}

/* The reverse. It spoils v. */
ALWAYS_INLINE void vstore_transposed(float *to, size_t stride, vfloat v[4])
{
    vtranspose_quads(v);
    UNROLLED_FOR (int k = 0; k < 4; k++)
        vstore_quads(to + k * stride, 4 * stride, v[k]);
}

/* 2^x to about 2e-7, for x held to [-126, 127]: a Taylor series about the nearest integer. */
ALWAYS_INLINE vfloat vexp2(vfloat x)
{
    x = vclamp(x, -126, 127);
    vint biased = vtruncate(x + 127.5F);
    vfloat t = (x - vto_float(biased - 127)) * (float)M_LN2;
    vfloat high = 1 / 24.0F + t * (1 / 120.0F + t * (1 / 720.0F));
    return (1 + t * (1 + t * (0.5F + t * (1 / 6.0F + t * high)))) * (vfloat)(biased << 23);
}

/* The same to 0.4%, for x in [-126, 0]. The bits of x, read as a float, join the powers of two
 * with straight lines, and a parabola in the mantissa bends those to the curve. */
ALWAYS_INLINE vfloat vexp2_rough(vfloat x)
{
    vint bits = vtruncate(x * (float)(1 << 23) + (float)(127 << 23));
    vfloat mantissa = (vfloat)((bits & ((1 << 23) - 1)) | 127 << 23);
    return (vfloat)bits * (1.4693F + mantissa * (-0.70395F + mantissa * 0.23465F));
}

/* log2 of positive normal numbers to about 1e-7, from the series of atanh((m - 1) / (m + 1)). */
ALWAYS_INLINE vfloat vlog2(vfloat x)
{
    vint exponent = ((vint)vabs(x) - (vint)vsplat((float)M_SQRT1_2)) >> 23;
    vfloat mantissa = (vfloat)((vint)vabs(x) - exponent * (1 << 23));
    vfloat s = (mantissa - 1) / (mantissa + 1), s2 = s * s;
    vfloat series = 1 + s2 * (1 / 3.0F + s2 * (1 / 5.0F + s2 * (1 / 7.0F)));
    return vto_float(exponent) + s * series * (float)(2 * M_LOG2E);
}

ALWAYS_INLINE vfloat vpow(vfloat positive, vfloat exponent)
{
    return vexp2(vlog2(positive) * exponent);
}

/* Lanes of bytes or 16-bit words, carried in a vint. */
typedef uint8_t vu8 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t vu16 __attribute__((vector_size(VECTOR_BYTES)));

/* Leaves the lesser of each pair of lanes in `low` and the greater in `high`. */
ALWAYS_INLINE void vorder_u8(vint *low, vint *high)
{
#ifdef X86
    typedef __typeof__(X86(set1_epi8)(0)) native;
    native a = (native)*low, b = (native)*high;
    *low = (vint)X86(min_epu8)(a, b);
    *high = (vint)X86(max_epu8)(a, b);
#else
    vint swapped = (*low ^ *high) & (vint)((vu8)*low > (vu8)*high);
    *low ^= swapped;
    *high ^= swapped;
#endif
}

ALWAYS_INLINE void vorder_u16(vint *low, vint *high)
{
#if VECTOR_BYTES > 16
    typedef __typeof__(X86(set1_epi8)(0)) native;
    native a = (native)*low, b = (native)*high;
    *low = (vint)X86(min_epu16)(a, b);
    *high = (vint)X86(max_epu16)(a, b);
#else
    vint swapped = (*low ^ *high) & (vint)((vu16)*low > (vu16)*high);
    *low ^= swapped;
    *high ^= swapped;
#endif
}
