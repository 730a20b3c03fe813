/* Lines, circles and polygons. Each is painted as runs along the rows that it crosses. */
#include "kit_internal.h"

static void paint_run(const kit_surface *part, const kit_item *item, int y, int left, int right) {
    left = kit_max(left - part->x, 0);
    right = kit_min(right - part->x, part->width);
    if (left < right)
        (item->style & KIT_TRANSLUCENT ? kit_mix_run : kit_fill_run)(surface_row(part, y) + left,
                                                                     right - left, item->color);
}

static kit_item *add_shape(kit_item_kind kind, kit_painter painter, kit_rect area, size_t bytes,
                           hal_color color, kit_style style) {
    kit_item *item = kit_picture_add_painted(kind, painter, area, bytes);
    if (item) {
        item->color = color;
        item->style = (uint16_t)style;
        item->scale = (uint8_t)style_scale(style);
    }
    return item;
}

/* a * b / divisor, rounded down. The Cortex-M0+ is slow at 64 bits, which few shapes need. */
static int scaled(int a, int b, int divisor) {
    if (kit_abs(a) < 1 << 15 && kit_abs(b) < 1 << 15)
        return floor_div(a * b, divisor);
    int64_t product = (int64_t)a * b;
    return (int)((product < 0 ? product - divisor + 1 : product) / divisor);
}

/* ---- Lines ---- */

/* The first and last pixel of a row, counted along x from the upper end. */
static kit_point row_of_line(int row, int across, int down) {
    if (!down)
        return (kit_point){0, across};
    if (across <= down) {
        int x = (scaled(2 * row, across, down) + 1) / 2;
        return (kit_point){x, x};
    }
    return (kit_point){kit_max(-scaled(1 - 2 * row, across, 2 * down), 0),
                       kit_min(-scaled(-1 - 2 * row, across, 2 * down) - 1, across)};
}

/* A square pen, whose top left corner follows the line. */
static void paint_line(const kit_surface *part, const kit_item *item) {
    const kit_point *ends = (const kit_point *)(const void *)item->cells;
    int x = ends[0].x, across = ends[1].x - x, down = ends[1].y - ends[0].y, pen = item->scale;
    for (int y = part->y; y < part->y + part->height; y++) {
        int row = y - ends[0].y;
        kit_point run = row_of_line(kit_min(row, down), kit_abs(across), down);
        if (pen > 1)
            run.x = row_of_line(kit_max(row - pen + 1, 0), kit_abs(across), down).x;
        if (across < 0)
            paint_run(part, item, y, x - run.y, x - run.x + pen);
        else
            paint_run(part, item, y, x + run.x, x + run.y + pen);
    }
}

void kit_draw_line(int x1, int y1, int x2, int y2, hal_color color, kit_style style) {
    int pen = style_scale(style), lower = y2 >= y1;
    kit_point ends[2];
    ends[!lower] = kit_picture_to_screen(x1 - pen / 2, y1 - pen / 2);
    ends[lower] = kit_picture_to_screen(x2 - pen / 2, y2 - pen / 2);
    kit_rect area = {kit_min(ends[0].x, ends[1].x), ends[0].y, kit_abs(x2 - x1) + pen,
                     kit_abs(y2 - y1) + pen};
    kit_item *item = add_shape(ITEM_LINE, paint_line, area, sizeof ends, color, style);
    if (item)
        memcpy(item->cells, ends, sizeof ends);
}

/* ---- Circles ---- */

/* How far a row of a disc reaches to each side of the middle, or -1. */
static int reach(int radius, int row) {
    return kit_abs(row) > radius ? -1 : kit_sqrt((uint32_t)(radius * (radius + 1) - row * row));
}

static void paint_circle(const kit_surface *part, const kit_item *item) {
    int radius = item->width, x = item->x + radius;
    for (int y = part->y; y < part->y + part->height; y++) {
        int row = y - item->y - radius, outer = reach(radius, row);
        int inner = item->style & KIT_OUTLINE ? reach(radius - item->scale, row) : -1;
        paint_run(part, item, y, x - outer, inner < 0 ? x + outer + 1 : x - inner);
        if (inner >= 0)
            paint_run(part, item, y, x + inner + 1, x + outer + 1);
    }
}

void kit_draw_circle(int x, int y, int radius, hal_color color, kit_style style) {
    radius = kit_min(radius, INT16_MAX);
    kit_point at = kit_picture_to_screen(x - radius, y - radius);
    kit_rect area = {at.x, at.y, 2 * radius + 1, 2 * radius + 1};
    kit_item *item = add_shape(ITEM_CIRCLE, paint_circle, area, 0, color, style);
    if (item)
        item->width = (uint16_t)radius;
}

/* ---- Polygons ---- */

/* A pixel is painted if its middle is inside, so polygons that share an edge leave no gap. */
static void paint_polygon(const kit_surface *part, const kit_item *item) {
    const kit_point *corners = (const kit_point *)(const void *)item->cells;
    const kit_point *end = corners + item->columns / sizeof *corners;
    for (int y = part->y; y < part->y + part->height; y++) {
        int crossings[KIT_MAX_CORNERS], count = 0;
        for (const kit_point *from = end - 1, *to = corners; to < end; from = to++) {
            const kit_point *top = from->y < to->y ? from : to, *bottom = top == to ? from : to;
            if (y < top->y || y >= bottom->y)
                continue;
            int halves = -scaled(2 * (y - top->y) + 1, top->x - bottom->x, bottom->y - top->y);
            int x = top->x + floor_div(halves, 2), at = count++;
            for (; at && crossings[at - 1] > x; at--)
                crossings[at] = crossings[at - 1];
            crossings[at] = x;
        }
        for (int i = 0; i < count; i += 2)
            paint_run(part, item, y, crossings[i], crossings[i + 1]);
    }
}

void kit_draw_polygon(const kit_point *corners, int count, hal_color color, kit_style style) {
    if (count > KIT_MAX_CORNERS)
        hal_panic("kit: a polygon may have %d corners, not %d", KIT_MAX_CORNERS, count);
    for (int i = 0; style & KIT_OUTLINE && i < count; i++) {
        const kit_point *next = &corners[(i + 1) % count];
        kit_draw_line(corners[i].x, corners[i].y, next->x, next->y, color, style);
    }
    if (style & KIT_OUTLINE || count < 3)
        return;
    kit_point placed[KIT_MAX_CORNERS], low = {INT32_MAX, INT32_MAX}, high = {INT32_MIN, INT32_MIN};
    for (int i = 0; i < count; i++) {
        kit_point at = placed[i] = kit_picture_to_screen(corners[i].x, corners[i].y);
        low = (kit_point){kit_min(low.x, at.x), kit_min(low.y, at.y)};
        high = (kit_point){kit_max(high.x, at.x), kit_max(high.y, at.y)};
    }
    kit_rect area = {low.x, low.y, high.x - low.x, high.y - low.y};
    size_t bytes = (size_t)count * sizeof *placed;
    kit_item *item = add_shape(ITEM_POLYGON, paint_polygon, area, bytes, color, style);
    if (item)
        memcpy(item->cells, placed, bytes);
}
