#include "raster/capture.h"

#include "image/orient.h"

static struct camera face_camera(int face, const double eye[3], int side)
{
    struct camera camera = camera_with_fov(side, side, 90);
    double outward[3], down[3];
    cube_face_axes(face, outward, down);
    camera_aim(&camera, outward, (double[]){ -down[0], -down[1], -down[2] });
    camera_move_to(&camera, eye);
    return camera;
}

/* OpenGL's faces are seen from outside the cube, so each is a camera's picture mirrored.
 * One shot serves all faces, so that a studio's lights and impostors stay as they are for the face
 * that looks along -z. */
void capture_faces(struct image faces[6], struct scene *scene, const double eye[3], long frame,
                   const struct film *film)
{
    struct renderer *renderer = renderer_new(
        scene, &(struct render_settings){
                   .shadows = -1, .shadow_bias = 1, .shadow_softness = 1.5, .bounces = 2 });
    struct camera ahead = camera_with_fov(film->width, film->height, 90);
    camera_aim(&ahead, (double[]){ 0, 0, -1 }, (double[]){ 0, 1, 0 });
    camera_move_to(&ahead, eye);
    struct shot shot = shot_new(scene, frame, &ahead, NULL);
    for (int face = 0; face < 6; face++) {
        shot.camera = shot.next_camera = face_camera(face, eye, film->width);
        struct source *picture = render_picture(renderer, &shot, film);
        faces[face] = source_to_image(orient(picture, ORIENT_FLIP_X));
        frame_end();
    }
    shot_free(&shot);
    renderer_free(renderer);
}
