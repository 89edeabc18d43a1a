/* Known objects in a scene, from a picture of each:
 *
 *   locate_object.c   describes the picture, as it is and as if seen aslant
 *   locate.c          matches the scene's points to those, and sorts out rival finds
 *   locate_pose.c     grows one match into a homography that many agree with
 *   locate_check.c    compares the picture with the scene through that, part by part */
#pragma once

#include "geometry/rect.h"
#include "image/source.h"

struct known_objects {
    LIST(struct known_object *) list;
};

/* Pictures with one label are views of one object. Fails if the picture has too little detail. */
void known_objects_add(struct known_objects *objects, struct source *picture, const char *label);
void known_objects_free(struct known_objects *objects);

struct sighting {
    const char *label;
    int kind;             /* the same for the same label, from 0 */
    double corners[4][2]; /* of the object's picture: top left, and on clockwise */
    struct rect box;      /* around those, within the scene */
    double score;         /* the share of the object's detail that is seen */
    int matches;
};

struct sightings {
    struct sighting *items; /* best first; they last until the frame ends */
    int count;
};

struct locate_settings {
    double min_score;
    int seed;
};

/* It keeps `scene`, which may be read again. */
struct sightings locate_objects(const struct known_objects *objects, struct source *scene,
                                const struct locate_settings *settings);
