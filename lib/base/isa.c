#include "base/isa.h"

#include "base/fail.h"
#include "base/text.h"

#include <stdlib.h>

const char *const isa_names[] = { "base", "avx2", "avx512", NULL };

static enum isa best_supported(void)
{
#ifdef __x86_64__
    if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
          __builtin_cpu_supports("bmi2")))
        return ISA_BASE;
    bool wide = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512cd");
    return wide ? ISA_AVX512 : ISA_AVX2;
#else
    return ISA_BASE;
#endif
}

enum isa isa_chosen(void)
{
    static atomic_int chosen = -1;
    if (chosen < 0) {
        const char *name = getenv("LIGHTPIPE_ISA");
        int limit = name && *name ? name_index(isa_names, name) : ISA_AVX512;
        if (limit < 0)
            fail_usage("LIGHTPIPE_ISA is '%s'; it takes base, avx2 or avx512", name);
        chosen = MIN(limit, (int)best_supported());
    }
    return (enum isa)chosen;
}
