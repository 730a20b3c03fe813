/* Finds the rectangles in which two pictures differ, and sends them.
 *
 * Items are paired between the pictures, in order. A pixel that only paired items cover is the
 * same in both, so the rest are what must be sent. A pair that is missed costs only time. */
#include "kit_internal.h"

enum {
    MAX_BOXES = 96,
    /* Starting a rectangle takes about as long as sending this many pixels. */
    BOX_COST_PIXELS = 96,
    /* Boxes further apart than this are seldom worth merging, and are not tried. */
    NEAR_PIXELS = 16,
    /* How far from its expected place an item's twin is looked for. */
    SEARCH_ITEMS = 24,
    /* A map that moves is sent tile by tile if at most one cell in this many is filled. */
    SPARSE_CELLS = 4,
    MAX_SPARSE_MAPS = 8,
};

static kit_box boxes[MAX_BOXES];
static int box_count;
static bool everything;
/* These wait until last, since something else may cover the whole screen. */
static const kit_item *sparse_maps[MAX_SPARSE_MAPS];
static int sparse_count;

void kit_redraw(void) {
    everything = true;
}

static inline int area_of(const kit_box *box) {
    return (box->right - box->left) * (box->bottom - box->top);
}

static inline kit_box around(const kit_box *a, const kit_box *b) {
    return (kit_box){
        (int16_t)kit_min(a->left, b->left),
        (int16_t)kit_min(a->top, b->top),
        (int16_t)kit_max(a->right, b->right),
        (int16_t)kit_max(a->bottom, b->bottom),
    };
}

static inline int waste_of(const kit_box *a, const kit_box *b) {
    kit_box both = around(a, b);
    return area_of(&both) - area_of(a) - area_of(b);
}

/* The last listed box before `end` that is near, or NULL. A starfield spends its time here, and
 * inlined, the loop would keep its values on the stack. No box has a negative edge. */
__attribute__((noinline)) static const kit_box *last_near(const kit_box *box, const kit_box *end) {
    int left = box->left - NEAR_PIXELS, right = box->right + NEAR_PIXELS;
    int top = box->top - NEAR_PIXELS, bottom = box->bottom + NEAR_PIXELS;
    while (end != boxes) {
        end--;
        if ((uint16_t)end->bottom >= top && (uint16_t)end->top <= bottom &&
            (uint16_t)end->left <= right && (uint16_t)end->right >= left)
            return end;
    }
    return NULL;
}

/* The listed box that is worth merging with, or the least wasteful if there is no room, or -1. */
static int find_partner(const kit_box *box) {
    for (const kit_box *other = boxes + box_count; (other = last_near(box, other));) {
        if (waste_of(box, other) <= BOX_COST_PIXELS)
            return (int)(other - boxes);
    }
    int best = -1, least_waste = HAL_WIDTH * HAL_HEIGHT;
    for (int i = 0; box_count == MAX_BOXES && i < MAX_BOXES; i++) {
        int waste = waste_of(box, &boxes[i]);
        if (waste < least_waste) {
            least_waste = waste;
            best = i;
        }
    }
    return best;
}

static void mark(const kit_box *changed) {
    if (everything)
        return;
    kit_box box = *changed;
    for (int partner; (partner = find_partner(&box)) >= 0;) {
        box = around(&box, &boxes[partner]);
        boxes[partner] = boxes[--box_count];
    }
    boxes[box_count++] = box;
    everything = area_of(&box) == HAL_WIDTH * HAL_HEIGHT;
}

static void mark_on_screen(int left, int top, int right, int bottom) {
    left = kit_max(left, 0);
    top = kit_max(top, 0);
    right = kit_min(right, HAL_WIDTH);
    bottom = kit_min(bottom, HAL_HEIGHT);
    if (left < right && top < bottom)
        mark(&(kit_box){(int16_t)left, (int16_t)top, (int16_t)right, (int16_t)bottom});
}

static void mark_cells(const kit_item *before, const kit_item *after) {
    if (after->kind >= ITEM_LINE) {
        if (memcmp(before->cells, after->cells, after->columns))
            mark(&after->box);
        return;
    }
    int width = after->width * after->scale, height = after->height * after->scale;
    const uint8_t *old = before->cells, *new = after->cells;
    for (int row = 0; row < after->rows; row++, old += after->columns, new += after->columns) {
        for (int column = 0; column < after->columns; column++) {
            if (old[column] == new[column])
                continue;
            int x = after->x + column * width, y = after->y + row * height;
            mark_on_screen(x, y, x + width, y + height);
        }
    }
}

static bool is_sparse(const kit_item *map) {
    int cells = map->columns * map->rows, room = kit_min(cells / SPARSE_CELLS, MAX_BOXES);
    for (const uint8_t *cell = map->cells, *end = cell + cells; cell < end; cell++) {
        if (*cell && --room < 0)
            return false;
    }
    return true;
}

/* The part of a tile that is not transparent. */
static kit_box ink_of(const kit_item *map, int tile) {
    const uint8_t *pixel = map->pixels + (tile - 1) * map->width * map->height;
    kit_box ink = {(int16_t)map->width, (int16_t)map->height, 0, 0};
    for (int16_t y = 0; y < map->height; y++) {
        for (int16_t x = 0; x < map->width; x++) {
            if (*pixel++)
                ink = around(&ink, &(kit_box){x, y, x + 1, y + 1});
        }
    }
    return ink;
}

static void mark_tiles(const kit_item *map) {
    enum { KNOWN_TILES = 8 };
    uint8_t known[KNOWN_TILES] = {0};
    kit_box inks[KNOWN_TILES];
    const uint8_t *cell = map->cells;
    for (int row = 0; row < map->rows; row++) {
        for (int column = 0; column < map->columns; column++, cell++) {
            if (!*cell || *cell > map->tile_count)
                continue;
            kit_box *ink = &inks[*cell % KNOWN_TILES];
            if (known[*cell % KNOWN_TILES] != *cell)
                *ink = ink_of(map, known[*cell % KNOWN_TILES] = *cell);
            int x = column * map->width, y = row * map->height, scale = map->scale;
            mark_on_screen(map->x + (x + ink->left) * scale, map->y + (y + ink->top) * scale,
                           map->x + (x + ink->right) * scale, map->y + (y + ink->bottom) * scale);
        }
    }
}

static void mark_item(const kit_item *item) {
    if (item->kind == ITEM_MAP && sparse_count < MAX_SPARSE_MAPS && is_sparse(item))
        sparse_maps[sparse_count++] = item;
    else
        mark(&item->box);
}

static inline bool are_twins(const kit_item *a, const kit_item *b) {
    for (int i = 0; i < KIT_COUNT(a->words); i++) {
        if (a->words[i] != b->words[i])
            return false;
    }
    return true;
}

static int find_twin(const kit_item *item, const kit_picture *picture, int first, int expected) {
    int end = kit_min(expected + SEARCH_ITEMS, picture->count);
    for (int i = kit_max(first, expected - SEARCH_ITEMS); i < end; i++) {
        if (are_twins(item, picture->order[i]))
            return i;
    }
    return -1;
}

/* Marks the unpaired items of both pictures in turn: a thing that moved is at the same place in
 * both lists, so its two boxes meet at once. */
static void mark_unpaired(const kit_item *const *old, int old_count, const kit_item *const *new,
                          int new_count) {
    for (int i = 0; i < old_count || i < new_count; i++) {
        if (i < old_count)
            mark_item(old[i]);
        if (i < new_count)
            mark_item(new[i]);
    }
}

void kit_dirty_compare(const kit_picture *before, const kit_picture *after) {
    if (before->background != after->background)
        everything = true;
    int old = 0, new = 0; /* the first items after the last pair */
    for (int i = 0; i < after->count && !everything; i++) {
        int twin = find_twin(after->order[i], before, old, old + i - new);
        if (twin < 0)
            continue;
        mark_unpaired(before->order + old, twin - old, after->order + new, i - new);
        mark_cells(before->order[twin], after->order[i]);
        old = twin + 1;
        new = i + 1;
    }
    mark_unpaired(before->order + old, before->count - old, after->order + new, after->count - new);
    for (int i = 0; i < sparse_count && !everything; i++)
        mark_tiles(sparse_maps[i]);
    sparse_count = 0;
}

void kit_dirty_send(void) {
    int cost_pixels = 0;
    for (int i = 0; i < box_count; i++)
        cost_pixels += area_of(&boxes[i]) + BOX_COST_PIXELS;
    if (everything || cost_pixels >= HAL_WIDTH * HAL_HEIGHT) {
        boxes[0] = (kit_box){0, 0, HAL_WIDTH, HAL_HEIGHT};
        box_count = 1;
    }
    for (const kit_box *box = boxes; box < boxes + box_count; box++)
        hal_display_draw(box->left, box->top, box->right - box->left, box->bottom - box->top,
                         kit_picture_paint, NULL);
    box_count = 0;
    everything = false;
}
