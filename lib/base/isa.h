/* Choosing among the builds of a NAME.simd.c file.
 *
 *   header:        ISA_DECLARE(band_fn, blur_band);
 *   blur.simd.c:   void PER_ISA(blur_band)(...) { ... }
 *   caller:        ISA_PICK(blur_band)(...);
 *
 * The type is a function type, or a const struct of function pointers. */
#pragma once

enum isa { ISA_BASE, ISA_AVX2, ISA_AVX512 };

/* The best set that the processor has, or LIGHTPIPE_ISA if that is lower. */
enum isa isa_chosen(void);
extern const char *const isa_names[];

enum { MAX_LANES = 16 }; /* floats in the widest vector */

#define ISA_DECLARE(type, name) extern type name##_base, name##_avx2, name##_avx512

#if defined __x86_64__ && defined NO_AVX512
#define ISA_PICK(name) (isa_chosen() ? &name##_avx2 : &name##_base)
#elif defined __x86_64__
#define ISA_PICK(name) \
    (isa_chosen() == ISA_AVX2 ? &name##_avx2 : isa_chosen() ? &name##_avx512 : &name##_base)
#else
#define ISA_PICK(name) (&name##_base)
#endif

#define ISA_JOIN(name, isa) name##_##isa
#define ISA_EXPAND(name, isa) ISA_JOIN(name, isa)
#define PER_ISA(name) ISA_EXPAND(name, ISA)
