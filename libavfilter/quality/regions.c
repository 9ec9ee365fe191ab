/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "libavutil/mem.h"

#include "regions.h"

#define MACROBLOCK    16
#define BLOCKS_ACROSS 18 /* the maximum along the shorter side: 64 pixels each at 1080p */

static int attach_regions(AVFrame *frame, const FoveaMapBlock *blocks, int count, FoveaRect area,
                          AVRational offset)
{
    AVFrameSideData *side_data = av_frame_new_side_data(frame, AV_FRAME_DATA_REGIONS_OF_INTEREST,
                                                        count * sizeof(AVRegionOfInterest));

    if (!side_data)
        return AVERROR(ENOMEM);
    for (int i = 0; i < count; i++)
        ((AVRegionOfInterest *)side_data->data)[i] = (AVRegionOfInterest){
            .self_size = sizeof(AVRegionOfInterest),
            .top = area.y + blocks[i].y,
            .bottom = area.y + blocks[i].y + blocks[i].height,
            .left = area.x + blocks[i].x,
            .right = area.x + blocks[i].x + blocks[i].width,
            .qoffset = offset,
        };
    return 0;
}

static int divide_up(int a, int b)
{
    return (a + b - 1) / b;
}

int ff_fovea_mark_regions(AVFrame *frame, const FoveaMap *map, FoveaRect area,
                          const RegionOptions *options)
{
    const int block_size =
        MACROBLOCK * divide_up(FFMIN(area.width, area.height), MACROBLOCK * BLOCKS_ACROSS);
    const int total = divide_up(area.width, block_size) * divide_up(area.height, block_size);
    FoveaMapBlock *blocks = av_calloc(total, sizeof(*blocks));

    if (!blocks)
        return AVERROR(ENOMEM);
    const int distorted = fovea_map_rank_blocks(map, area.width, area.height, block_size, blocks);
    const int count = FFMIN(distorted, (int)ceil(options->share * total));
    const int ret = count ? attach_regions(frame, blocks, count, area, options->offset) : 0;
    av_free(blocks);
    return ret;
}
