/* Private to lib/raster's vector code: the layout of a tile's planes. */
#pragma once

#include "base/simd.h"
#include "raster/pipeline.h"

enum {
    BLOCK_WIDTH = 4,
    BLOCK_HEIGHT = LANES / BLOCK_WIDTH,
    BLOCKS_ACROSS = TILE_WIDTH / BLOCK_WIDTH,
    TILE_BLOCKS = TILE_PIXELS / LANES
};

#define BLOCK_X (LANE_INDEX % BLOCK_WIDTH)
#define BLOCK_Y (LANE_INDEX / BLOCK_WIDTH)
