/* The ray tracer's samplers against their densities, by chi-square, and its optics against closed
 * forms. Kernels are called in their baseline build, which has the same source as the others. */
#define ISA base
#define VECTOR_BYTES 16

#include "chi_square.h"
#include "trace/bsdf.h"

enum { RINGS = 12, SECTORS = 16, BINS = RINGS * SECTORS, DRAWS = 20000, FINE = 16 };

static struct finishes finishes;

/* On the plane z = 0, seen from `degrees` towards +x. */
static struct bsdf surface(unsigned features, float diffuse, float gloss, float spread,
                           double degrees)
{
    float angle = (float)(degrees * M_PI / 180);
    return (struct bsdf){ .features = features,
                          .lane_features = (vint){ 0 } + (int)features,
                          .diffuse = gray(vsplat(diffuse)),
                          .gloss = gray(vsplat(gloss)),
                          .spread = vsplat(spread),
                          .ior = vsplat(1.5F),
                          .normal = { ZERO, ZERO, vsplat(1) },
                          .view = { vsplat(sinf(angle)), ZERO, vsplat(cosf(angle)) },
                          .from_outside = ~(vint){ 0 } };
}

/* Returns the albedo, on which sampling and integration must agree. */
static double check_lobes(const char *name, struct bsdf bsdf)
{
    bsdf_prepare_base(&bsdf, &finishes, false);
    double seen[BINS] = { 0 }, expected[BINS] = { 0 }, sampled = 0, integrated = 0;
    for (int i = 0; i < DRAWS; i += LANES) {
        struct v2 random = random_pair();
        struct scattered out;
        bsdf_sample_base(&bsdf, &random, &out);
        sampled += vsum(out.weight.diffuse.x + out.weight.gloss.x) / DRAWS;
        vfloat ring =
            vatan2(vsqrt(vmax(1 - out.direction.z * out.direction.z, ZERO)), out.direction.z);
        vfloat sector = vatan2(out.direction.y, out.direction.x) / (2 * PI) + 0.5F;
        FOR_LANES (lane, out.weight.density > 0)
            seen[MIN((int)(ring[lane] * M_2_PI * RINGS), RINGS - 1) * SECTORS +
                 (int)(sector[lane] * SECTORS) % SECTORS]++;
    }
    for (int row = 0; row < RINGS * FINE; row++)
        for (int column = 0; column < SECTORS * FINE; column += LANES) {
            float angle = ((float)row + 0.5F) * PI / 2 / (RINGS * FINE), sine = sinf(angle);
            double patch = sine * M_PI * M_PI / (BINS * FINE * FINE);
            struct v3 towards = { .z = vsplat(cosf(angle)) };
            vsincos_turns((vto_float(LANE_INDEX + column) + 0.5F) / (SECTORS * FINE) - 0.5F,
                          &towards.y, &towards.x);
            towards.x *= sine;
            towards.y *= sine;
            struct reflection value;
            bsdf_evaluate_base(&bsdf, &towards, &value);
            expected[row / FINE * SECTORS + column / FINE] += vsum(value.density) * patch * DRAWS;
            integrated += vsum(value.diffuse.x + value.gloss.x) * patch;
        }
    check_chi_square(name, seen, expected, BINS);
    CHECK(fabs(sampled - integrated) < 0.015, "%s: samples keep %g of the light, not %g", name,
          sampled, integrated);
    return integrated;
}

static void check_models(void)
{
    CHECK(fabs(check_lobes("Lambert", surface(0, 0.6F, 0, 0, 30)) - 0.6) < 1e-3,
          "Lambert's albedo");
    double phong = check_lobes("Phong", surface(HAS_PHONG, 0, 1, 20, 0));
    CHECK(fabs(phong - 2 / 22.0) < 1e-3, "Phong's albedo face on is %g", phong);
    check_lobes("Phong aslant", surface(HAS_PHONG, 0.3F, 2, 20, 70));
    check_lobes("Blinn-Phong", surface(HAS_BLINN, 0.3F, 2, 40, 50));
    for (int i = 0; i < 4; i++) {
        struct bsdf white = surface(HAS_GGX, 1, 0, i % 2 ? 0.9F : 0.4F, i % 2 ? 20 : 65);
        white.metallic = vsplat(i < 2);
        double albedo = check_lobes(i < 2 ? "metal" : "plastic", white);
        CHECK(fabs(albedo - 1) < 0.01, "white GGX keeps %g of the light", albedo);
    }
}

static void check_table(void)
{
    static float values[8][4][6][3];
    for (int i = 0; i < 8 * 4 * 6 * 3; i++)
        ((float *)values)[i] = i < 3 * 4 * 6 * 3 ? 1.5F : 0.1F;
    struct measured_brdf table = { .counts = { 8, 4, 6 }, .values = (float(*)[3])values };
    struct finish finish = { .table = &table };
    struct bsdf bsdf = surface(HAS_TABLE, 0.3F, 0.2F, 0.5F, 40);
    for (int lane = 0; lane < LANES; lane++)
        bsdf.finishes[lane] = &finish;
    check_lobes("measured", bsdf);
}

static void check_glass(void)
{
    for (int degrees = 0; degrees < 180; degrees += 7) {
        bool outside = degrees < 90;
        double angle = degrees % 90 * M_PI / 180, ratio = outside ? 1 / 1.5 : 1.5;
        struct bsdf glass = surface(HAS_GLASS, 0, 0, 0, degrees % 90);
        glass.transmit = gray(vsplat(1));
        glass.from_outside = (vint){ 0 } - (int)outside;
        bsdf_prepare_base(&glass, &finishes, false);
        double bent = asin(fmin(ratio * sin(angle), 1)), reflected = 0.04;
        if (angle > 0)
            reflected = (pow(sin(angle - bent) / sin(angle + bent), 2) +
                         pow(tan(angle - bent) / tan(angle + bent), 2)) /
                        2;
        if (ratio * sin(angle) >= 1)
            reflected = 1;
        else
            CHECK(fabs(atan2f(-glass.refracted.x[0], -glass.refracted.z[0]) - bent) < 1e-5,
                  "Snell's angle at %d", degrees);
        CHECK(fabs(glass.mirror.x[0] - reflected) < 1e-5 &&
                  fabs(glass.transmit.x[0] + reflected - 1) < 1e-5,
              "Fresnel's terms at %d", degrees);
    }
}

/* Each aligned run of 64 has one point in every box of area 1/64 whose sides are powers of two. */
static void check_stratification(void)
{
    for (uint32_t key = 0; key < 20; key++) {
        uint64_t filled[7] = { 0 };
        for (int i = 0; i < 64; i += LANES) {
            struct v2 pair =
                sample_pair(vreverse_bits((vbits)(LANE_INDEX + i) + key * 640), (vbits){ 0 } + key);
            for (int k = 0; k < 7 * LANES; k++) {
                int bits = k / LANES, x = (int)(pair.x[k % LANES] * (float)(1 << bits));
                filled[bits] |= (uint64_t)1 << (x << (6 - bits) |
                                                (int)(pair.y[k % LANES] * (float)(64 >> bits)));
            }
        }
        for (int bits = 0; bits < 7; bits++)
            CHECK(filled[bits] == UINT64_MAX, "key %u leaves a gap", key);
    }
    double seen[256] = { 0 }, expected[256];
    for (int i = 0; i < 8192; i += LANES) {
        vbits index = vreverse_bits((vbits)(LANE_INDEX + i));
        struct v2 a = sample_pair(index, (vbits){ 0 } + 5),
                  b = sample_pair(index, (vbits){ 0 } + 6);
        for (int lane = 0; lane < LANES; lane++)
            seen[(int)(4 * a.x[lane]) + 4 * (int)(4 * a.y[lane]) + 16 * (int)(4 * b.x[lane]) +
                 64 * (int)(4 * b.y[lane])]++;
    }
    for (int i = 0; i < 256; i++)
        expected[i] = 32;
    check_chi_square("successive pairs", seen, expected, 256);
}

int main(void)
{
    ISA_PICK(ggx_tabulate)(finishes.ggx_albedo);
    check_models();
    check_table();
    check_glass();
    check_stratification();
    return 0;
}
