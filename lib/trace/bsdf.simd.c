/* Rough surfaces are GGX with Smith's height-correlated shadowing and Schlick's Fresnel term.
 * Visible normals are drawn from a spherical cap (Dupuy and Benyoub 2023). What single scattering
 * loses is given back in proportion (Turquin 2019), and a base gets what its coat lets by, so a
 * white surface of any roughness keeps all light. */
#include "trace/bsdf.h"

#define SMOOTHEST_ALPHA 0.002F /* below this, a path takes GGX for a mirror */
#define ROUGHEST_MIRROR 0.35F  /* where sharpened reflections have faded out */

enum { GGX_TABLE_SAMPLES = 256 };

ALWAYS_INLINE vint lanes_with(const struct bsdf *bsdf, int features)
{
    return (bsdf->lane_features & features) != 0;
}

ALWAYS_INLINE vfloat schlick(vfloat cosine)
{
    vfloat rest = 1 - cosine, square = rest * rest;
    return square * square * rest;
}

/* Smith's term for one direction is 2 cosine / (cosine + this). */
ALWAYS_INLINE vfloat smith_root(vfloat cosine, vfloat alpha)
{
    return vsqrt(alpha * alpha + (1 - alpha * alpha) * cosine * cosine);
}

/* A reflection's weight, but for Fresnel's term, when its facet was drawn as a visible normal. */
ALWAYS_INLINE vfloat unshadowed(vfloat view, vfloat light, vfloat alpha)
{
    vfloat view_root = smith_root(view, alpha);
    return light * (view + view_root) / (light * view_root + view * smith_root(light, alpha));
}

/* With the normal along z. */
static struct v3 visible_normal(struct v3 view, vfloat alpha, struct v2 random)
{
    view = v3_unit((struct v3){ view.x * alpha, view.y * alpha, view.z });
    vfloat z = (1 - random.x) * (1 + view.z) - view.z, radius = vsqrt(vmax(1 - z * z, ZERO)), x, y;
    vsincos_turns(random.y, &y, &x);
    return v3_unit(
        (struct v3){ (radius * x + view.x) * alpha, (radius * y + view.y) * alpha, z + view.z });
}

void PER_ISA(ggx_tabulate)(float albedo[GGX_TABLE_SIDE][GGX_TABLE_SIDE][2])
{
    for (int cell = 0; cell < GGX_TABLE_SIDE * GGX_TABLE_SIDE; cell++) {
        int row = cell / GGX_TABLE_SIDE, column = cell % GGX_TABLE_SIDE;
        float roughness = (float)row / (GGX_TABLE_SIDE - 1),
              root = (float)column / (GGX_TABLE_SIDE - 1);
        vfloat alpha = vsplat(MAX(roughness * roughness, SMOOTHEST_ALPHA));
        vfloat cosine = vsplat(MAX(root * root, 1e-3F)), face = ZERO, edge = ZERO;
        struct v3 view = { vsqrt(1 - cosine * cosine), ZERO, cosine };
        for (int i = 0; i < GGX_TABLE_SAMPLES; i += LANES) {
            vfloat index = vto_float(LANE_INDEX + i) + 0.5F;
            struct v3 half = visible_normal(
                view, alpha, (struct v2){ index / GGX_TABLE_SAMPLES, index * 0.618034F });
            vfloat weight = unshadowed(cosine, vmax(mirrored(view, half).z, ZERO), alpha);
            face += weight * (1 - schlick(v3_dot(view, half)));
            edge += weight * schlick(v3_dot(view, half));
        }
        albedo[row][column][0] = (float)vsum(face) / GGX_TABLE_SAMPLES;
        albedo[row][column][1] = (float)vsum(edge) / GGX_TABLE_SAMPLES;
    }
}

static struct v2 ggx_albedo(const struct finishes *finishes, vfloat roughness, vfloat cosine)
{
    vfloat down = vclamp(roughness, 0, 0.9999F) * (GGX_TABLE_SIDE - 1);
    vfloat across = vclamp(vsqrt(cosine), 0, 0.9999F) * (GGX_TABLE_SIDE - 1), rows[2][4];
    vint row = vtruncate(down), column = vtruncate(across);
    const float *at[LANES];
    for (int step = 0; step < 2; step++) {
        for (int lane = 0; lane < LANES; lane++)
            at[lane] = finishes->ggx_albedo[row[lane] + step][column[lane]];
        vgather_transposed(rows[step], at);
    }
    across -= vto_float(column);
    for (int i = 0; i < 4; i++)
        rows[0][i] += (down - vto_float(row)) * (rows[1][i] - rows[0][i]);
    return (struct v2){ rows[0][0] + across * (rows[0][2] - rows[0][0]),
                        rows[0][1] + across * (rows[0][3] - rows[0][1]) };
}

static void prepare_ggx(struct bsdf *bsdf, const struct finishes *finishes, bool sharpens)
{
    vint ggx = lanes_with(bsdf, HAS_GGX);
    struct v2 terms = ggx_albedo(finishes, bsdf->spread, v3_dot(bsdf->normal, bsdf->view));
    vfloat coat = (bsdf->ior - 1) / (bsdf->ior + 1), lost = 1 / (terms.x + terms.y) - 1;
    coat *= coat;
    struct v3 face = blend(gray(coat), bsdf->diffuse, bsdf->metallic);
    struct v3 gain = v3_add_scaled(gray(vsplat(1)), face, lost);
    struct v3 albedo = v3_mul(v3_add_scaled(gray(terms.y), face, terms.x), gain);
    vfloat base = (1 - bsdf->metallic) * (1 - (coat * terms.x + terms.y) * (1 + coat * lost));
    vfloat sharp = sharpens ? vclamp(1 - bsdf->spread / ROUGHEST_MIRROR, 0, 1)
                            : only_where(bsdf->alpha <= SMOOTHEST_ALPHA, vsplat(1));
    sharp = only_where(ggx, sharp);
    bsdf->diffuse = v3_select(ggx, v3_scale(bsdf->diffuse, base), bsdf->diffuse);
    bsdf->gloss = v3_select(ggx, face, bsdf->gloss);
    bsdf->gloss_gain = color_where(sharp < 1, gain);
    bsdf->gloss_albedo = v3_select(ggx, v3_scale(albedo, 1 - sharp), bsdf->gloss_albedo);
    bsdf->mirror = v3_add(bsdf->mirror, color_where(ggx, v3_scale(albedo, sharp)));
    bsdf->features |= any_lane(sharp > 0) ? HAS_MIRROR : 0;
}

static void prepare_glass(struct bsdf *bsdf)
{
    vfloat cosine = v3_dot(bsdf->normal, bsdf->view), inner;
    bsdf->ratio = vselect(bsdf->from_outside, 1 / bsdf->ior, bsdf->ior);
    vfloat reflected =
        only_where(lanes_with(bsdf, HAS_GLASS), fresnel(cosine, bsdf->ratio, &inner));
    bsdf->refracted = v3_sub(v3_scale(bsdf->normal, bsdf->ratio * cosine - inner),
                             v3_scale(bsdf->view, bsdf->ratio));
    bsdf->mirror = blend(bsdf->mirror, gray(vsplat(1)), reflected);
    /* Half of the tint on the way in, and half on the way out. */
    struct v3 tint = { vsqrt(bsdf->transmit.x), vsqrt(bsdf->transmit.y), vsqrt(bsdf->transmit.z) };
    bsdf->transmit = v3_mul(tint, v3_sub(gray(vsplat(1)), bsdf->mirror));
    bsdf->features |= HAS_MIRROR;
}

void PER_ISA(bsdf_prepare)(struct bsdf *bsdf, const struct finishes *finishes, bool sharpens)
{
    bsdf->gloss_albedo = BLACK;
    if (!(bsdf->features & (HAS_GLOSS | HAS_MIRROR | HAS_GLASS))) {
        bsdf->albedo = mean_channel(bsdf->diffuse);
        bsdf->diffuse_chance = vsplat(1);
        bsdf->gloss_chance = bsdf->mirror_chance = bsdf->transmit_chance = ZERO;
        return;
    }
    if (bsdf->features & HAS_GLOSS) {
        vfloat width = vselect(lanes_with(bsdf, HAS_PHONG), vsplat(2), vsplat(8));
        bsdf->gloss_albedo =
            v3_select(lanes_with(bsdf, HAS_TABLE), v3_add(bsdf->gloss, gray(vsplat(0.02F))),
                      v3_scale(bsdf->gloss, width / (bsdf->spread + width)));
        bsdf->alpha = vclamp(bsdf->spread * bsdf->spread, SMOOTHEST_ALPHA, 1);
    }
    if (bsdf->features & HAS_GGX)
        prepare_ggx(bsdf, finishes, sharpens);
    if (bsdf->features & HAS_GLASS)
        prepare_glass(bsdf);
    vfloat diffuse = mean_channel(bsdf->diffuse), gloss = mean_channel(bsdf->gloss_albedo);
    vfloat mirror = mean_channel(bsdf->mirror), transmit = mean_channel(bsdf->transmit);
    bsdf->albedo = diffuse + gloss + mirror + transmit;
    /* A faint lobe is drawn more than its share, since it may reflect a bright light. */
    diffuse = vsqrt(diffuse + only_where(lanes_with(bsdf, HAS_TABLE), vsplat(0.02F)));
    gloss = vsqrt(gloss);
    vfloat sharp = 1 / vsqrt(mirror + transmit + 1e-30F);
    mirror *= sharp;
    transmit *= sharp;
    vfloat share = 1 / (diffuse + gloss + mirror + transmit + 1e-20F);
    bsdf->diffuse_chance = diffuse * share;
    bsdf->gloss_chance = gloss * share;
    bsdf->mirror_chance = mirror * share;
    bsdf->transmit_chance = transmit * share;
}

static void evaluate_table(const struct bsdf *bsdf, struct v3 towards, struct v3 half,
                           struct reflection *reflection)
{
    vfloat cosine = v3_dot(bsdf->normal, towards), facing = v3_dot(half, towards);
    struct v3 side = v3_cross(bsdf->normal, half), apart = v3_cross(half, towards), value = BLACK;
    vfloat tilt = vatan2(vsqrt(v3_dot(side, side)), v3_dot(bsdf->normal, half));
    vfloat difference = vatan2(vsqrt(v3_dot(apart, apart)), facing);
    vfloat azimuth = vatan2(v3_dot(towards, side), v3_dot(towards, v3_cross(side, half)));
    vint lanes = lanes_with(bsdf, HAS_TABLE) & (cosine > 0);
    FOR_LANES (lane, lanes) {
        float color[3];
        measured_brdf_at(bsdf->finishes[lane]->table, tilt[lane], difference[lane], azimuth[lane],
                         color);
        write_lane(&value, lane, color);
    }
    value = v3_scale(value, cosine);
    struct v3 *diffuse = &reflection->diffuse;
    struct v3 lesser = { vmin(diffuse->x, value.x), vmin(diffuse->y, value.y),
                         vmin(diffuse->z, value.z) };
    *diffuse = v3_select(lanes, lesser, *diffuse);
    reflection->gloss = v3_select(lanes, v3_sub(value, lesser), reflection->gloss);
}

static void evaluate_gloss(const struct bsdf *bsdf, struct v3 towards, vfloat cosine,
                           struct reflection *reflection)
{
    struct v3 half = v3_unit(v3_add(bsdf->view, towards));
    vfloat facing = vmax(v3_dot(half, towards), vsplat(1e-6F)), peak = v3_dot(half, bsdf->normal);
    vfloat density = ZERO;
    if (bsdf->features & (HAS_PHONG | HAS_BLINN)) {
        vint phong = lanes_with(bsdf, HAS_PHONG);
        vfloat base = vselect(phong, v3_dot(mirrored(bsdf->view, bsdf->normal), towards), peak);
        vfloat power = only_where(base > 0, vpow(vclamp(base, 1e-20F, 1), bsdf->spread));
        power = only_where(power > 1e-12F, power);
        reflection->gloss = v3_scale(bsdf->gloss, power * cosine * (1 / PI));
        density = power * (bsdf->spread + 1) / (2 * PI * vselect(phong, vsplat(1), 4 * facing));
    }
    if (bsdf->features & (HAS_GGX | HAS_TABLE)) {
        struct v3 side = v3_cross(half, bsdf->normal); /* 1 - peak^2 would lose a sharp lobe */
        vfloat alpha = bsdf->alpha, view = v3_dot(bsdf->normal, bsdf->view);
        vfloat root = alpha / (v3_dot(side, side) + alpha * alpha * peak * peak);
        vfloat drawn = root * root / (2 * PI * (view + smith_root(view, alpha)));
        density = vselect(lanes_with(bsdf, HAS_GGX | HAS_TABLE), drawn, density);
        if (bsdf->features & HAS_GGX) {
            struct v3 color =
                v3_mul(blend(bsdf->gloss, gray(vsplat(1)), schlick(facing)), bsdf->gloss_gain);
            reflection->gloss = v3_select(lanes_with(bsdf, HAS_GGX),
                                          v3_scale(color, drawn * unshadowed(view, cosine, alpha)),
                                          reflection->gloss);
        }
    }
    if (bsdf->features & HAS_TABLE)
        evaluate_table(bsdf, towards, half, reflection);
    reflection->gloss = color_where(cosine > 0, reflection->gloss);
    reflection->density += only_where(cosine > 0, density * bsdf->gloss_chance);
}

void PER_ISA(bsdf_evaluate)(const struct bsdf *bsdf, const struct v3 *towards,
                            struct reflection *reflection)
{
    vfloat cosine = vmax(v3_dot(bsdf->normal, *towards), ZERO);
    *reflection = (struct reflection){ v3_scale(bsdf->diffuse, cosine * (1 / PI)), BLACK,
                                       bsdf->diffuse_chance * cosine * (1 / PI) };
    if (bsdf->features & HAS_GLOSS)
        evaluate_gloss(bsdf, *towards, cosine, reflection);
}

static struct v3 sample_gloss(const struct bsdf *bsdf, struct v2 random)
{
    struct v3 direction = bsdf->normal;
    if (bsdf->features & (HAS_PHONG | HAS_BLINN)) {
        vint phong = lanes_with(bsdf, HAS_PHONG);
        struct v3 axis = v3_select(phong, mirrored(bsdf->view, bsdf->normal), bsdf->normal);
        direction = around_axis(&axis, vpow(1 - random.x, 1 / (bsdf->spread + 1)), random.y);
        direction = v3_select(phong, direction, mirrored(bsdf->view, direction));
    }
    if (bsdf->features & (HAS_GGX | HAS_TABLE)) {
        struct v3 first, second, view = bsdf->view, normal = bsdf->normal;
        axes_across(normal, &first, &second);
        struct v3 half = visible_normal(
            (struct v3){ v3_dot(view, first), v3_dot(view, second), v3_dot(view, normal) },
            bsdf->alpha, random);
        half =
            v3_add_scaled(v3_add_scaled(v3_scale(normal, half.z), first, half.x), second, half.y);
        direction =
            v3_select(lanes_with(bsdf, HAS_GGX | HAS_TABLE), mirrored(view, half), direction);
    }
    return direction;
}

void PER_ISA(bsdf_sample)(const struct bsdf *bsdf, const struct v2 *random,
                          struct scattered *scattered)
{
    struct reflection *weight = &scattered->weight;
    if (!(bsdf->features & (HAS_GLOSS | HAS_MIRROR))) {
        vfloat cosine = vsqrt(1 - random->x);
        scattered->direction = around_axis(&bsdf->normal, cosine, random->y);
        *weight = (struct reflection){ bsdf->diffuse, BLACK, cosine * (1 / PI) };
        scattered->transmits = (vint){ 0 };
        return;
    }
    /* One number picks the lobe and is then stretched, which keeps its stratification. */
    vfloat pick = random->x, sharp = bsdf->mirror_chance + bsdf->transmit_chance;
    vint transmits = pick < bsdf->transmit_chance, is_sharp = pick < sharp;
    vint glossy = pick < sharp + bsdf->gloss_chance;
    pick = vselect(glossy, (pick - sharp) / bsdf->gloss_chance,
                   (pick - sharp - bsdf->gloss_chance) / bsdf->diffuse_chance);
    pick = vclamp(pick, 0, BELOW_ONE);
    struct v3 direction = around_axis(&bsdf->normal, vsqrt(1 - pick), random->y);
    if (any_lane(glossy & ~is_sharp))
        direction =
            v3_select(glossy, sample_gloss(bsdf, (struct v2){ pick, random->y }), direction);
    PER_ISA(bsdf_evaluate)(bsdf, &direction, weight);
    vfloat share = only_where(~is_sharp & (weight->density > 1e-12F), 1 / weight->density);
    weight->diffuse = v3_scale(weight->diffuse, share);
    weight->gloss = v3_scale(weight->gloss, share);
    if (any_lane(is_sharp)) {
        direction = v3_select(is_sharp, mirrored(bsdf->view, bsdf->normal), direction);
        weight->gloss =
            v3_select(is_sharp, v3_scale(bsdf->mirror, 1 / bsdf->mirror_chance), weight->gloss);
        weight->density = only_where(~is_sharp, weight->density);
    }
    if (any_lane(transmits)) { /* radiance goes with the square of the index */
        vfloat gain = bsdf->ratio * bsdf->ratio / bsdf->transmit_chance;
        direction = v3_select(transmits, bsdf->refracted, direction);
        weight->gloss = v3_select(transmits, v3_scale(bsdf->transmit, gain), weight->gloss);
    }
    scattered->direction = direction;
    scattered->transmits = transmits;
}
