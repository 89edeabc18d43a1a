/* Textures, film and CSG meshes against closed forms. */
#include "scene/scene.h"
#include "check.h"
#include "scene/film.h"

#include <unistd.h>

static struct texture *texture_of(struct image picture, enum texture_use use)
{
    struct texture_request request = { "a test", use, xcalloc(1, sizeof(struct texture)), picture };
    textures_load(&request, 1);
    return request.texture;
}

static struct image gray_floats(int width, int height, const float *values)
{
    struct image_info info = picture_info(width, height, 1, DEPTH_FLOAT);
    struct image image = image_alloc(&info);
    memcpy(image.pixels, values, row_bytes(&info) * height);
    return image;
}

static float red_at(const struct layer *layer, struct texture_place place)
{
    float value[4];
    layer_sample(layer, &place, value);
    return value[0];
}

static void wraps_and_projectors(void)
{
    struct texture *texture =
        texture_of(gray_floats(4, 2, (float[]){ 1, 2, 3, 4, 5, 6, 7, 8 }), TEXTURE_DATA);
    struct layer layer = default_layer();
    layer.image = texture;
    layer.border[0] = 20;
    static const float beyond[] = {
        [MAP_REPEAT] = 2, [MAP_CLAMP] = 4, [MAP_MIRROR] = 3, [MAP_BORDER] = 20
    };
    for (int wrap = 0; wrap < COUNT(beyond); wrap++) {
        layer.wrap[0] = wrap;
        float value = red_at(&layer, (struct texture_place){ .uv = { { { 1.375F, 0.75F } } } });
        CHECK(fabsf(value - beyond[wrap]) < 1e-3, "wrap %d gives %g", wrap, value);
    }
    static const struct {
        enum projector projector;
        float position[3], value;
    } cases[] = { { PROJECT_PLANAR, { 0.625F, 0.25F, 9 }, 7 },
                  { PROJECT_CYLINDRICAL, { 3, 0.5F, 3 }, 3 },
                  { PROJECT_SPHERICAL, { -1, -(float)M_SQRT2, -1 }, 5 } };
    for (int i = 0; i < COUNT(cases); i++) {
        struct texture_place place = { 0 };
        memcpy(place.position[0], cases[i].position, sizeof cases[i].position);
        layer.projector = cases[i].projector;
        CHECK(fabsf(red_at(&layer, place) - cases[i].value) < 1e-3, "projector %d is off",
              layer.projector);
    }
    texture_free(texture);
}

/* Stripes one texel wide, under a footprint that is long along them. */
static void anisotropy_keeps_detail(void)
{
    float stripes[32 * 32];
    for (int i = 0; i < COUNT(stripes); i++)
        stripes[i] = (float)(i % 2);
    struct texture *texture = texture_of(gray_floats(32, 32, stripes), TEXTURE_DATA);
    struct layer layer = default_layer();
    layer.image = texture;
    struct texture_place place = {
        .uv = { { { 1.5F / 32, 0.5F }, { 1.0F / 32, 0 }, { 0, 8.0F / 32 } } }
    };
    CHECK(fabsf(red_at(&layer, place) - 0.5F) < 1e-3, "trilinear filtering leaves stripes");
    layer.filter = TEXTURE_ANISOTROPIC;
    CHECK(red_at(&layer, place) > 0.999F, "anisotropic filtering blurs them");
    texture_free(texture);
}

static void mipmaps_keep_the_mean(void)
{
    struct image picture = random_image(21, 11, 1, DEPTH_FLOAT);
    double mean = 0;
    for (int i = 0; i < 21 * 11; i++)
        mean += level_at(&picture, i % 21, i / 21, 0, EDGE_ZERO) / (21 * 11);
    struct texture *texture = texture_of(picture, TEXTURE_DATA);
    double top = texture->levels[texture->level_count - 1].texels[0][0] / 65535.0;
    CHECK(fabs(top - mean) < 1e-4, "the last level is %g, not %g", top, mean);
    texture_free(texture);
}

static void noise_fades_before_it_aliases(void)
{
    struct noise_texture noise = { fractal_new(1, 3, 4, 2, 0.5), { { 0 }, { 1 } }, 1 };
    struct layer layer = default_layer();
    layer.noise = &noise;
    float near = 0, far = 0;
    for (int i = 0; i < 50; i++) {
        struct texture_place place = { .position = { { 0.37F * (float)i } } };
        near = fmaxf(near, fabsf(red_at(&layer, place) - 0.5F));
        place.position[2][1] = 0.5F;
        far = fmaxf(far, fabsf(red_at(&layer, place) - 0.5F));
    }
    CHECK(near > 0.1F && far < 1e-6F, "noise strays %g close up and %g far off", near, far);
}

static void compare_lanes(const struct layer *layer)
{
    struct place_lanes lanes = { 0 };
    struct texture_place places[MAX_LANES] = { 0 };
    for (int lane = 0; lane < MAX_LANES; lane++) {
        for (int k = 0; k < 9; k++) {
            float value = (float)((next_random() - 0.5) * (k < 3 ? 5 : 0.6 * next_random()));
            lanes.position[k / 3][k % 3][lane] = places[lane].position[k / 3][k % 3] = value;
            lanes.uv[0][k / 3][k % 2][lane] = places[lane].uv[0][k / 3][k % 2] = value;
        }
    }
    float values[4][MAX_LANES], value[4];
    ISA_PICK(layer_kernels)->sample(layer, &lanes, values);
    for (int lane = 0; lane < 4; lane++) {
        layer_sample(layer, &places[lane], value);
        for (int c = 0; c < 4; c++)
            CHECK(fabsf(value[c] - values[c][lane]) < 0.004F,
                  "filter %d, wrap %d, projector %d: %g and %g", layer->filter, layer->wrap[0],
                  layer->projector, value[c], values[c][lane]);
    }
}

static void lanes_are_independent(int channels)
{
    struct image picture = random_image(13, 16, channels, UINT8_MAX);
    picture.info.alpha = channels == 4;
    struct texture *texture = texture_of(picture, TEXTURE_CUTOUT);
    struct layer layer = default_layer();
    layer.image = texture;
    layer.border[1] = 0.7F;
    for (int i = 0; i < 4 * 4 * 4 * 4; i++) {
        layer.filter = i % 4;
        layer.wrap[0] = i / 4 % 4;
        layer.wrap[1] = i / 16 % 4;
        layer.projector = i / 64;
        compare_lanes(&layer);
    }
    texture_free(texture);
}

/* Every filter is symmetric, so samples of a ramp give the ramp at each pixel's centre. */
static void filters_are_centred(enum film_filter filter, enum sample_pattern_kind pattern)
{
    enum { SIDE = 12, SAMPLES = 16 };
    struct film film = { SIDE, SIDE, { 3, 3, 6, 6 }, SAMPLES, pattern, filter, .background[3] = 1 };
    struct window window = film_sampled_window(&film);
    struct image samples = random_image(window.width, window.height, 3 * SAMPLES, DEPTH_FLOAT);
    float *value = (float *)samples.pixels, places[SAMPLES][2];
    for (int y = window.y; y < window.y + window.height; y++) {
        for (int x = window.x; x < window.x + window.width; x++) {
            film_sample_places(&film, x, y, places);
            for (int s = 0; s < SAMPLES; s++, value += 3)
                memcpy(value, (float[]){ (float)x + places[s][0], (float)y + places[s][1], 1 },
                       sizeof(float[3]));
        }
    }
    struct image light = finish(film_reconstruct(&film, source_of_image(&samples)));
    for (int i = 0; i < 6 * 6 * 3; i++) {
        int x = i / 3 % 6, y = i / 18, c = i % 3;
        double error = level_at(&light, x, y, c, EDGE_ZERO) - (c == 2 ? 1 : 3.5 + (c ? y : x));
        CHECK(fabs(error) < (pattern && c < 2 ? 0.1 : 1e-4), "%s is off by %g",
              film_filter_names[filter], error);
    }
    image_free(&samples);
    image_free(&light);
}

static void drawn_offsets_have_the_filters_spread(void)
{
    static const double variances[] = { 1 / 12.0, 1 / 6.0, 0.25, 1 / 9.0, 0 };
    for (int filter = 0; filter < COUNT(variances); filter++) {
        struct filter_table *table = film_filter_table(filter);
        double total = 0, square = 0;
        for (int i = 0; i < 20000; i++) {
            float weight = 1.0F / 20000,
                  offset = film_filter_offset(table, ((float)i + 0.5F) / 20000, &weight);
            total += weight;
            square += weight * offset * offset;
        }
        CHECK(fabs(total - 1) < 1e-3 && fabs(square - variances[filter]) < 1e-3,
              "%s: weight %g, variance %g", film_filter_names[filter], total, square);
        free(table);
    }
}

static void check_solid(const char *operation, const char *second, double area, double volume)
{
    char path[] = "/tmp/lightpipe-scene-XXXXXX";
    int file = mkstemp(path);
    dprintf(file, "{\"objects\": [{\"csg\": \"%s\", \"children\": [{\"shape\": \"box\"}, {%s}]}]}",
            operation, second);
    close(file);
    struct scene *scene = scene_load(path, &(struct scene_options){ .crease_angle = 40 });
    unlink(path);
    double found[2];
    mesh_measure(geometry_mesh(scene->instances.items[0].geometry), &found[0], &found[1]);
    CHECK(fabs(found[0] - area) < 1e-4 && fabs(found[1] - volume) < 1e-4,
          "%s with %s: area %g, volume %g", operation, second, found[0], found[1]);
    scene_free(scene);
}

static void solids_have_their_measures(void)
{
    const char *corner = "\"shape\": \"box\", \"translate\": [1, 1, 1], \"scale\": [-1, 1, 1]";
    const char *flush = "\"shape\": \"box\", \"translate\": [1, 0, 0]";
    check_solid("union", corner, 42, 15);
    check_solid("intersection", corner, 6, 1);
    check_solid("difference", corner, 24, 7);
    check_solid("union", flush, 32, 12);
    check_solid("difference", flush, 16, 4);
    check_solid("intersection", "\"shape\": \"plane\", \"rotate\": [45, 0, 0]", 12 + 4 * M_SQRT2,
                4);
    double side = sin(M_PI / 24), disk = 12 * 0.25 * sin(M_PI / 12);
    check_solid("difference", "\"shape\": \"cylinder\", \"radius\": 0.5, \"segments\": 24",
                24 - 2 * disk + 48 * side, 8 - 2 * disk);
}

int main(void)
{
    wraps_and_projectors();
    anisotropy_keeps_detail();
    mipmaps_keep_the_mean();
    noise_fades_before_it_aliases();
    lanes_are_independent(3);
    lanes_are_independent(4);
    for (int filter = 0; film_filter_names[filter]; filter++)
        for (int pattern = 0; pattern < 2; pattern++)
            filters_are_centred(filter, pattern);
    drawn_offsets_have_the_filters_spread();
    solids_have_their_measures();
    return 0;
}
