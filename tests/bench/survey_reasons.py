"""Why a row of the survey is under the goal, or grows faster than its input."""

START = "Start-up: on the small input a whole process races a call in a running one."
MESA = "Both sides wait for Mesa, and we also start it and read the input."

REASONS: dict[str, str] = {
    **dict.fromkeys([
        "camconvert from COLMAP, 20 views of 2,000 points, then more views",
        "cloudfilter --thin, 100,000 points",
        "imgharris, 2 MP",
        "imgcalc difference, 2 MP",
        "imgcloud, 0.3 MP",
        "imgcolor to Lab, 2 MP",
        "imgcompare, 0.3 MP",
        "imgcomposite over, 2 MP",
        "imgconvert to grey, 2 MP",
        "imgcrop quarter turn, 2 MP",
        "imgderiv gradient, grey 2 MP",
        "imgdraw 2,000 lines, 2 MP",
        "imgedge, grey 2 MP",
        "imgfft low pass, grey 0.3 MP",
        "imgfft spectrum, grey 0.3 MP",
        "imgfind 47x47, grey 2 MP",
        "imgharris --laplace, 0.3 MP",
        "imginpaint tikhonov, text on 0.3 MP",
        "imgmorph distance, 2 MP",
        "imgmorph fill, 2 MP",
        "imgmorph open 9x9, grey 2 MP",
        "imgrectify, 0.3 MP",
        "imgregions, 700 discs, 2 MP",
        "imgresize to 0.37, 2 MP",
        "imgseg grow, 2 MP",
        "imgseg superpixel, 0.3 MP",
        "imgseg watershed, 0.3 MP",
        "imgstat, 2 MP",
        "imgtone CLAHE, grey 2 MP",
        "imgtone equalise, 2 MP",
        "imgtone gamma, 2 MP",
        "imgvis false colour, grey 2 MP",
        "imgwarp rotation, 2 MP",
    ], START),
    "camcalib 6 views of 0.3 MP, then larger":
        "We blur each whole view in floats and refine each corner by its symmetry, for a third of"
        " the peer's error.",
    "camcalib 6 views of 0.3 MP, then more":
        "No step takes over a tenth of the time. We blur each whole view in floats and refine "
        "each corner by its symmetry, for a fifth of the peer's error.",
    "campath, 2,000 cameras on a spline": "At the goal's edge: printing JSON is most of the work.",
    "cloudfilter --outliers, 40,000 points":
        "At the goal's edge on the small cloud: both sides search a tree for each point.",
    "cloudmesh delaunay, 7,000 points":
        "Qhull takes most of the time, and its cost for each point grows with the cloud.",
    "imgclassify by ResNet-18, 2 frames":
        "Both sides multiply near the processor's peak; we gain what Winograd's method saves.",
    "imghull, 12 silhouettes, 128 cells": "At the goal's edge on the small grid.",
    "imglocate in 0.3 MP": "On a small scene both sides spend their time finding SIFT points.",
    "envmap latlong to a cube, 1 MP": "Each pixel takes two arctangents and two scattered reads.",
    "glrender, 3 frames of 0.3 MP, 50,000 triangles":
        MESA + " Our default shader does more, and its samples are resolved in linear light.",
    "imgshader sharpening, 12 frames": MESA,
    "imgcalc difference, 12 frames":
        "Both sides cost about what a copy does: three quarters of our time is the kernel's.",
    "imgconvert from JPEG, 2 MP":
        "Both sides wait for libjpeg-turbo, which uses one thread; only the writing overlaps it.",
    "imgconvert from PNG, 0.3 MP":
        "Both sides wait for zlib, which uses one thread; only the writing overlaps it.",
    "imgdefocus, 5 frames of 0.3 MP":
        "We compare each pair of frames at every scale; the peer picks the sharpest.",
    "imgderiv Gabor, grey 2 MP": "At the goal's edge: six passes of 31 taps over floats.",
    "imginpaint tv, text on 0.3 MP":
        "Lagged diffusivity sweeps the holes dozens of times, where the peer marches inwards once.",
    "imgmatch and keyfit, 0.3 MP":
        "Points grow with the pixels, and the search among clusters with their power 1.5.",
    "imgmvs, 3 views of 0.08 MP":
        "Half of the time is scattered reads for slanted patches, which miss far fewer pixels "
        "than the peer's sweep. We also check the maps and fuse them.",
    "imgquant Floyd-Steinberg, grey 2 MP":
        "Each pixel waits for the error of the one before, and as rows run left and right in "
        "turn, none can start before the last has ended.",
    "imgseg cut-out, 0.015 MP":
        "Any picture is learnt at up to 40,000 pixels, in rounds until the cut settles, so a tiny"
        " one costs nearly as much.",
    "imgseg threshold, uneven light, 2 MP":
        "We fit the backdrop and choose the threshold, which is half of the time on the small "
        "input, and join runs to remove specks. The peer is given its window and offset.",
    "imgsfs photometric, 6 lights, 0.06 MP":
        "We reweight for shadows and integrate inside the mask; the peer does neither.",
    "imgsft, 0.3 MP":
        "Each slant that is tried resamples every patch's spectrum. That costs the same at any "
        "size, for a third of the baseline's error.",
    "imgsirfs, 0.06 MP":
        "Fitting shape, light and paint together takes hundreds of rounds of relaxation; the "
        "baseline solves two systems.",
    "imgsmooth bilateral 11x11, 2 MP":
        "Each pair of pixels takes a Euclidean distance and an exponential, in floats; the peer "
        "looks up a sum of byte differences.",
    "imgsmooth gauss, sigma 3, 2 MP":
        "Moving the bytes is about half of the time, and libvips cuts its integer kernel short.",
    "imgstereo default, 0.3 MP":
        "A fourth path and a guided median give half of the peer's errors; `fast` is the preset "
        "of equal accuracy.",
    "imgstitch 3 photos of 0.3 MP, then larger":
        "At the goal's edge on the large photos: we find SIFT points, and the peer ORB.",
    "imgstitch 8 photos of 0.06 MP, then more":
        "Each photo is matched in full with up to six others, and among eight it has fewer.",
    "imgtile contact sheet, 12 frames":
        "We shrink in linear light, which takes a look-up for each sample; the peer does not.",
    "keyfit essential, 1,500 matches, 65% wrong":
        "We draw twice the samples, lest the best be missed, and solve each in scalar doubles.",
    "keyfit fundamental, 1,500 matches, 65% wrong":
        "Half of the time on the small input is 12,000 minimal problems in scalar doubles. On the "
        "large one, scoring and refining on all the matches add as much again.",
    "objcompare, 50,000 triangles and 30,000 samples":
        "A point's search meets more triangles as they shrink beside the gap between the meshes.",
    "objxform weld, orient and subdivide, 50,000 triangles":
        "The work is linear, but the large mesh outgrows the caches and needs fresh pages.",
}
