#include "raster/capture.h"

#include "image/orient.h"

/* One shot serves all faces, so that a studio's lights and impostors stay as they are for the face
 * that looks along -z. */
void capture_faces(struct image faces[6], struct scene *scene, const double eye[3], long frame,
                   const struct film *film)
{
    struct renderer *renderer = renderer_new(scene, &(struct render_settings)USUAL_RENDER_SETTINGS);
    struct camera ahead = camera_with_fov(film->width, film->height, 90);
    camera_aim(&ahead, (double[]){ 0, 0, -1 }, (double[]){ 0, 1, 0 });
    camera_move_to(&ahead, eye);
    struct shot shot = shot_new(scene, frame, &ahead, NULL);
    for (int face = 0; face < 6; face++) {
        shot.camera = shot.next_camera = cube_face_camera(face, eye, film->width);
        struct source *picture = render_picture(renderer, &shot, film);
        faces[face] = source_to_image(orient(picture, ORIENT_FLIP_X));
        frame_end();
    }
    shot_free(&shot);
    renderer_free(renderer);
}
