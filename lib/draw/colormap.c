#include "draw/colormap.h"

const char *const colormap_names[] = { "viridis",  "turbo",    "inferno", "gray",
                                       "blue-red", "twilight", NULL };

/* Evenly spaced samples of the published scales: viridis and inferno by van der Walt and Smith,
 * turbo by Mikhailov, and twilight by Bechtold. */
static const uint32_t VIRIDIS[] = { 0x440154, 0x470D60, 0x48186A, 0x482374, 0x472D7B, 0x453781,
                                    0x424086, 0x3E4989, 0x3B528B, 0x375B8D, 0x33638D, 0x2F6B8E,
                                    0x2C728E, 0x297A8E, 0x26828E, 0x23898E, 0x21908C, 0x1F978B,
                                    0x1F9F88, 0x21A685, 0x27AD81, 0x31B57B, 0x3EBC74, 0x4DC26C,
                                    0x5CC863, 0x6ECE58, 0x82D34D, 0x95D840, 0xAADC32, 0xC0DF25,
                                    0xD5E21A, 0xEAE51A, 0xFDE725 };
static const uint32_t TURBO[] = { 0x30123B, 0x392A73, 0x4040A2, 0x4456C7, 0x466BE3, 0x4680F6,
                                  0x4293FF, 0x37A7FA, 0x28BBEC, 0x1DCCD9, 0x18DCC3, 0x1EE8B0,
                                  0x31F299, 0x4CF97E, 0x6BFE64, 0x8AFF4C, 0xA2FC3C, 0xB8F735,
                                  0xCCED34, 0xDEE037, 0xEDD03A, 0xF7C03A, 0xFDAD35, 0xFE982C,
                                  0xFB8022, 0xF56818, 0xEC520F, 0xE14109, 0xD23105, 0xC12302,
                                  0xAC1701, 0x950D01, 0x7A0403 };
static const uint32_t INFERNO[] = { 0x000004, 0x040312, 0x0B0724, 0x150B37, 0x210C4A, 0x2F0A5B,
                                    0x3D0965, 0x4A0C6B, 0x56106E, 0x63156E, 0x70196E, 0x7D1E6D,
                                    0x89226A, 0x962766, 0xA32C61, 0xAF315B, 0xBB3654, 0xC63D4D,
                                    0xD14545, 0xDA4F3C, 0xE35932, 0xEB6529, 0xF1721E, 0xF67F14,
                                    0xF98C0A, 0xFB9B06, 0xFCAA0F, 0xFBBA1F, 0xF9C932, 0xF5D949,
                                    0xF2E865, 0xF3F586, 0xFCFFA4 };
static const uint32_t TWILIGHT[] = { 0xE2D9E2, 0xD6D7DD, 0xC2CED4, 0xAAC2CC, 0x94B4C6, 0x80A6C3,
                                     0x7296C1, 0x6786BE, 0x6276BA, 0x5F64B5, 0x5E51AC, 0x5D3DA1,
                                     0x592B8F, 0x511B77, 0x45135C, 0x381145, 0x301437, 0x3A113A,
                                     0x4B1341, 0x5F174A, 0x741D4F, 0x882750, 0x983550, 0xA64550,
                                     0xB25652, 0xBB6858, 0xC27C62, 0xC78F72, 0xCCA288, 0xD1B5A2,
                                     0xD8C6BD, 0xDED3D4, 0xE2D9E2 };
static const uint32_t GRAY[] = { 0x000000, 0xFFFFFF };
static const uint32_t BLUE_RED[] = { 0x0A2F7A, 0x2C6CC0, 0x6FA6DE, 0xB9D5F0, 0xFFFFFF,
                                     0xF7C5B2, 0xE8866A, 0xC23B32, 0x700A1C };

const uint32_t *colormap_table(enum colormap colormap)
{
    static const struct {
        const uint32_t *knots;
        int count;
    } scales[] = { { VIRIDIS, COUNT(VIRIDIS) },   { TURBO, COUNT(TURBO) },
                   { INFERNO, COUNT(INFERNO) },   { GRAY, COUNT(GRAY) },
                   { BLUE_RED, COUNT(BLUE_RED) }, { TWILIGHT, COUNT(TWILIGHT) } };
    static uint32_t tables[COUNT(scales)][COLORMAP_STEPS + 1];
    uint32_t *table = tables[colormap];
    const uint32_t *knots = scales[colormap].knots, last = COLORMAP_STEPS - 1;
    if (table[last])
        return table;
    for (uint32_t step = 0; step <= last; step++) {
        uint32_t place = step * (scales[colormap].count - 1), past = place % last;
        uint32_t before = knots[place / last], after = knots[place / last + (past > 0)];
        for (int shift = 0; shift < 24; shift += 8) {
            uint32_t sum = (before >> shift & 255) * (last - past) + (after >> shift & 255) * past;
            table[step] |= (sum + last / 2) / last << (16 - shift);
        }
    }
    return table;
}
