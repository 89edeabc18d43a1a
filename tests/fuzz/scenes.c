/* Scene files, read and then flattened at their first and last frames. A second part of the input
 * is "part.json", for an include. */
#include "harness.h"

#include "scene/camera_rig.h"
#include "scene/scene.h"

void fuzz_target(const char *bytes, size_t size)
{
    const char *path = fuzz_next_file("input.json", &bytes, &size);
    fuzz_file("part.json", bytes, size);
    struct scene *scene =
        scene_load(path, &(struct scene_options){ .crease_angle = 30, .needs_textures = true });
    REQUIRE(scene->frame_count > 0);
    for (int last = 0; last < 2; last++) {
        long frame = last * (scene->frame_count - 1);
        struct camera camera = camera_rig_at(scene_camera(scene), (double)frame,
                                             (struct lens_choice){ .projection = -1 });
        struct shot shot = shot_new(scene, frame, &camera, NULL);
        for (size_t i = 0; i < shot.instance_count; i++)
            REQUIRE(instance_material(&shot.instances[i], 0) < (int)scene->materials.count);
        shot_free(&shot);
    }
    scene_free(scene);
}
