/* The formula machine, and with it base/simd_math.h, against the C library in doubles. */
#include "math/formula.h"
#include "check.h"

static double floored_mod(double a, double b)
{
    return a - b * floor(a / b);
}

static double reused_terms(double u, double v)
{
    return (u + v) * (u - v) + (u + v) / (1 + (u - v) * (u - v)) - u * u * u;
}

static const struct {
    const char *text;
    double low, high, tolerance;
    double (*one)(double);
    double (*two)(double, double);
} cases[] = {
    { "sin(u)", -1e4, 1e4, 3e-7, .one = sin },
    { "cos(u)", -1e4, 1e4, 3e-7, .one = cos },
    { "sin(u)", -1e9, 1e9, 3e-7, .one = sin },
    { "tan(u)", -1.5, 1.5, 1e-6, .one = tan },
    { "asin(u)", -1.1, 1.1, 5e-7, .one = asin },
    { "acos(u)", -1.1, 1.1, 5e-7, .one = acos },
    { "atan(u)", -9, 9, 3e-7, .one = atan },
    { "atan2(u, v)", -9, 9, 3e-7, .two = atan2 },
    { "exp(u)", -110, 100, 3e-7, .one = exp },
    { "log(u)", -1, 3, 3e-7, .one = log },
    { "log(u)", 0, 1e-38, 3e-7, .one = log },
    { "log2(u)", -1, 1e6, 3e-7, .one = log2 },
    { "log10(u)", 0, 1e6, 3e-7, .one = log10 },
    { "sinh(u)", -9, 9, 5e-7, .one = sinh },
    { "cosh(u)", -9, 9, 5e-7, .one = cosh },
    { "tanh(u)", -99, 99, 5e-7, .one = tanh },
    { "u ^ v", -4, 4, 3e-6, .two = pow },
    { "hypot(u, v)", -99, 99, 3e-7, .two = hypot },
    { "u % v", -4, 4, 1e-6, .two = floored_mod },
    { "floor(u)", -1e10, 1e10, 0, .one = floor },
    { "floor(u)", -4, 4, 0, .one = floor },
    { "ceil(u)", -4, 4, 0, .one = ceil },
    { "round(u)", -4, 4, 0, .one = round },
    { "trunc(u)", -4, 4, 0, .one = trunc },
    { "s = u + v; d = u - v; s * d + (u + v) / (1 + d^2) - u^3", -1, 1, 1e-6, .two = reused_terms },
};

/* Half of the points are on a coarse grid, to meet zeros, ties and whole numbers. */
static void check_case(int index)
{
    float values[2][FORMULA_BLOCK];
    double low = cases[index].low, high = cases[index].high;
    for (int i = 0; i < 2 * FORMULA_BLOCK; i++) {
        double share = i % 2 ? next_random() : floor(next_random() * 17) / 16;
        values[i / FORMULA_BLOCK][i % FORMULA_BLOCK] = (float)(low + (high - low) * share);
    }
    values[0][0] = NAN;
    values[1][0] = 1;
    struct formula *formula = formula_parse(cases[index].text);
    struct formula_machine machine = formula_machine_new(formula);
    for (int i = 0; i < (int)formula->variables.count; i++)
        formula_bind(&machine, i, values[formula->variables.items[i].name[0] - 'u']);
    formula_run(&machine, FORMULA_BLOCK);
    for (int i = 0; i < FORMULA_BLOCK; i++) {
        float u = values[0][i], v = values[1][i], got = formula_result(&machine, 0)[i];
        float wanted = (float)(cases[index].one ? cases[index].one(u) : cases[index].two(u, v));
        CHECK(isfinite(wanted)
                  ? fabsf(got - wanted) <= cases[index].tolerance * fmaxf(1, fabsf(wanted))
              : isnan(wanted) ? isnan(got)
                              : isinf(got),
              "%s at %.9g, %.9g is %.9g, not %.9g", cases[index].text, u, v, got, wanted);
    }
    formula_machine_free(&machine);
    formula_free(formula);
}

int main(void)
{
    for (int i = 0; i < COUNT(cases); i++)
        check_case(i);
    return 0;
}
