/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "infer/depth.h"

#include <float.h>
#include <math.h>

#include "base/stats.h"
#include "depth/common/map_samples.h"

/* ---- Opening ---- */

/* Returns FOVEA_DEPTH_AUTO if the file does not tell. */
static FoveaDepthType declared_type(const FoveaInfer *infer)
{
    const char *name = infer->ports.outputs[0]->name;

    if (family_of(infer) == FAMILY_MOGE)
        return infer->ports.outputs[MOGE_SCALE] ? FOVEA_DEPTH_METRIC : FOVEA_DEPTH_RELATIVE;
    /* The metric variants have the same inputs and outputs, and end in a sigmoid. */
    if (family_of(infer) == FAMILY_DEPTH_ANYTHING)
        return fovea_model_has_operator(infer->info.path, "Sigmoid") ? FOVEA_DEPTH_AUTO
                                                                     : FOVEA_DEPTH_INVERSE;
    if (strcasestr(name, "disp") || strcasestr(name, "inv"))
        return FOVEA_DEPTH_INVERSE;
    return strcasestr(name, "depth") ? FOVEA_DEPTH_RELATIVE : FOVEA_DEPTH_AUTO;
}

static int open_depth(FoveaInfer *infer)
{
    const FoveaInferParams *p = &infer->params;
    Depth *d = infer->state;

    if (p->focal > 0 && p->fov > 0)
        return FAIL(&infer->log, FOVEA_ERROR_INVALID, "Set either focal or fov, but not both");
    if (family_of(infer) == FAMILY_MOGE && (p->depth_type || p->depth_unit > 0))
        return FAIL(&infer->log, FOVEA_ERROR_INVALID,
                    "depth_type and depth_unit do not apply to MoGe-2, which gives its own scale");
    if (p->depth_unit > 0 && p->depth_type > FOVEA_DEPTH_METRIC)
        return FAIL(&infer->log, FOVEA_ERROR_INVALID, "depth_unit applies only to metric depth");
    infer->info.depth_type = p->depth_unit > 0 ? FOVEA_DEPTH_METRIC : p->depth_type;
    if (!infer->info.depth_type && !(infer->info.depth_type = declared_type(infer)))
        return FAIL(&infer->log, FOVEA_ERROR_INVALID,
                    "The model '%s' does not tell what its values mean. Set depth_type to metric, "
                    "relative (larger is farther) or inverse (larger is nearer)",
                    infer->info.path);
    for (int i = 0; i < PALETTE_SIZE; i++)
        d->palette[i] = color_sample(i / (PALETTE_SIZE - 1.0));
    return FOVEA_OK;
}

/* In pixels across the picture, or 0. */
static double given_focal(const FoveaInfer *infer)
{
    const double fov = infer->params.fov * M_PI / 180;

    return fov > 0 ? infer->inputs->picture.width / (2 * tan(fov / 2)) : infer->params.focal;
}

static int reserve_maps(FoveaInfer *infer, int64_t width, int64_t height)
{
    const int are_new = fovea_maps_reserve(infer, width, height, DEPTH_MAPS);
    Depth *d = infer->state;

    d->continues =
        are_new >= 0 && infer->params.temporal > 0 && fovea_depth_track_picture(infer, !are_new);
    return MIN(are_new, FOVEA_OK);
}

/* ---- A map of depth or inverse depth ---- */

static int read_depth_map(FoveaInfer *infer)
{
    const Tensor *output = infer->ports.outputs[0];
    const int status =
        reserve_maps(infer, output->dims[output->rank - 1], output->dims[output->rank - 2]);

    if (status < 0)
        return status;
    const float *restrict given = output->data, floor = is_inverse(infer) ? -FLT_MAX : 0;
    const float unit = infer->params.depth_unit > 0 ? (float)infer->params.depth_unit : 1;
    float *restrict values = infer->maps.planes[MAP_VALUE], *restrict valid =
                                                                infer->maps.planes[MAP_VALID];

    for (int i = 0, size = map_size(&infer->maps); i < size; i++) {
        const float value = given[i] * unit;
        const int is_valid = (value > floor) & (value < INFINITY);

        values[i] = is_valid ? value : 0;
        valid[i] = (float)is_valid;
    }
    ((Depth *)infer->state)->focal = given_focal(infer);
    infer->result.is_metric = infer->info.depth_type == FOVEA_DEPTH_METRIC;
    return FOVEA_OK;
}

/* ---- MoGe's point map ---- */

typedef struct PointMap {
    const float *points, *mask, *normals; /* the normals may be NULL */
    int width, height;
    FoveaRect area; /* that shows the picture */
} PointMap;

static int find_point_map(FoveaInfer *infer, PointMap *map)
{
    Tensor *const *outputs = infer->ports.outputs;
    const Tensor *points = outputs[MOGE_POINTS], *mask = outputs[MOGE_MASK],
                 *normals = outputs[MOGE_NORMAL];
    const int64_t height = points->dims[1], width = points->dims[2];
    const Input *in = infer->inputs;

    if (mask->dims[1] != height || mask->dims[2] != width ||
        (normals && (normals->dims[1] != height || normals->dims[2] != width)))
        return FAIL(&infer->log, FOVEA_ERROR_MODEL, "The outputs of the model '%s' differ in size",
                    infer->info.path);
    *map = (PointMap){
        points->data,
        mask->data,
        normals ? normals->data : NULL,
        (int)width,
        (int)height,
        { (int)(in->area.x * width / in->width), (int)(in->area.y * height / in->height),
          (int)(in->area.width * width / in->width), (int)(in->area.height * height / in->height) }
    };
    return reserve_maps(infer, map->area.width, map->area.height);
}

static int sample_points(PointSample *samples, const PointMap *map)
{
    const double diagonal = hypot(map->width, map->height);
    int count = 0;

    for (int i = 0; i < SAMPLE_GRID * SAMPLE_GRID; i++) {
        const int x = map->area.x + i % SAMPLE_GRID * map->area.width / SAMPLE_GRID,
                  y = map->area.y + i / SAMPLE_GRID * map->area.height / SAMPLE_GRID;
        const size_t at = (size_t)y * map->width + x;
        const float *p = map->points + 3 * at;

        samples[count] =
            (PointSample){ p[0], p[1], p[2], (float)((2 * x + 1 - map->width) / diagonal),
                           (float)((2 * y + 1 - map->height) / diagonal) };
        count += map->mask[at] > 0.5F && isfinite(p[0] + p[1] + p[2]);
    }
    return count;
}

/* With temporal smoothing, the shot's focal length also carries over a wall that cannot show it. */
static void fit_camera(FoveaInfer *infer, const PointMap *map)
{
    const double to_pixels =
        hypot(map->width, map->height) / 2 * infer->maps.picture_width / map->area.width;
    Depth *d = infer->state;
    const int count = sample_points(d->samples, map);
    const double given = given_focal(infer);
    const FocalFit before = d->fit;

    d->fit = fovea_fit_focal(d->samples, count, given / to_pixels);
    if (given == 0 && d->continues && before.is_determined) {
        const double change = d->fit.is_determined ? d->fit.focal / before.focal : 1;

        d->fit =
            fovea_fit_focal(d->samples, count, before.focal * pow(change, 1 - inertia_of(infer)));
    }
    d->focal = d->fit.focal * to_pixels;
}

static void read_point_row(const Maps *m, const PointMap *map, int y, float shift, float scale)
{
    const size_t from = (size_t)(map->area.y + y) * map->width + map->area.x,
                 to = (size_t)y * m->width;
    const float *restrict points = map->points + 3 * from, *restrict mask = map->mask + from;
    float *restrict values = m->planes[MAP_VALUE] + to, *restrict valid = m->planes[MAP_VALID] + to,
                    *restrict confidence = m->planes[MAP_CONFIDENCE] + to;

    for (int x = 0, width = m->width; x < width; x++) {
        const float depth = (points[3 * x + 2] + shift) * scale;
        const int is_valid = (mask[x] > 0.5F) & (depth > 0) & (depth < INFINITY);

        values[x] = is_valid ? depth : 0;
        valid[x] = (float)is_valid;
        confidence[x] = mask[x] > 0 ? mask[x] : 0;
    }
    for (int i = 0; i < 3 && map->normals; i++) {
        const float *restrict given = map->normals + 3 * from + i;
        float *restrict normals = m->planes[MAP_NORMAL + i] + to;

        for (int x = 0, width = m->width; x < width; x++) {
            const float value = given[3 * x];

            normals[x] = valid[x] > 0 ? value : 0;
        }
    }
}

static int read_point_map(FoveaInfer *infer)
{
    const Tensor *scale_output = infer->ports.outputs[MOGE_SCALE];
    const float scale = scale_output ? *(const float *)scale_output->data : 1;
    const Depth *d = infer->state;
    PointMap map = { 0 };
    const int status = find_point_map(infer, &map);

    if (status < 0)
        return status;
    if (!(scale > 0 && scale < INFINITY))
        return FAIL(&infer->log, FOVEA_ERROR_MODEL, "The model '%s' has given the scale %g",
                    infer->info.path, scale);
    fit_camera(infer, &map);
    for (int y = 0; y < map.area.height; y++)
        read_point_row(&infer->maps, &map, y, (float)d->fit.shift, scale);
    infer->result.is_metric = scale_output && d->fit.is_determined;
    return FOVEA_OK;
}

/* ---- Statistics ---- */

/* The percentiles are those of evenly spaced samples. */
static void measure(FoveaInfer *infer)
{
    const float *values = infer->maps.planes[MAP_VALUE];
    const int size = map_size(&infer->maps), inverts = is_inverse(infer);
    Depth *d = infer->state;
    const int spacing = size / COUNT_OF(d->values) + 1;
    float low = INFINITY, high = 0;
    int count = 0, sampled = 0;
    double sum = 0;

    for (int i = 0, next = 0; i < size; i++) {
        if (!(values[i] >= FLT_MIN))
            continue;
        const float depth = inverts ? 1 / values[i] : values[i];

        low = MIN(low, depth);
        high = MAX(high, depth);
        sum += depth;
        if (count++ == next) {
            d->values[sampled++] = depth;
            next += spacing;
        }
    }
    infer->result.valid = (double)count / size;
    if (count)
        infer->result.depth =
            (FoveaRange){ low, high, sum / count, fovea_select(d->values, sampled, sampled / 100),
                          fovea_select(d->values, sampled, sampled - 1 - sampled / 100) };
}

static void track_color_range(FoveaInfer *infer)
{
    const FoveaRange *range = &infer->result.depth;
    Depth *d = infer->state;
    const double inertia = d->near > 0 ? inertia_of(infer) : 0;

    if (infer->result.valid == 0)
        return;
    d->far = inertia * d->far + (1 - inertia) / range->p99;
    d->near = inertia * d->near + (1 - inertia) / range->p1;
}

static int postprocess(FoveaInfer *infer)
{
    const int status =
        family_of(infer) == FAMILY_MOGE ? read_point_map(infer) : read_depth_map(infer);
    const Depth *d = infer->state;

    if (status < 0)
        return status;
    if (infer->params.temporal > 0)
        fovea_depth_smooth(infer);
    measure(infer);
    track_color_range(infer);
    if (d->fit.is_determined || given_focal(infer) > 0) {
        infer->result.focal = d->focal;
        infer->result.fov = atan(infer->maps.picture_width / (2 * d->focal)) * 360 / M_PI;
    }
    return FOVEA_OK;
}

const Task fovea_depth_task = { sizeof(Depth), open_depth, postprocess, fovea_depth_drawing_fault,
                                fovea_depth_draw };
