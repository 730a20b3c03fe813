/* Paints a picture into a strip. The pixel loops run from RAM, which leaves the flash cache to the
 * art. They are unrolled because a Cortex-M0+ spends as long on a loop's upkeep as on a pixel. */
#include "kit_internal.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef uint32_t __attribute__((may_alias)) pixel_pair;

kit_painter kit_painters[ITEM_GLYPHS + 1 - ITEM_LINE];

/* Sets `part` to what `whole` has of a rectangle. False if that is nothing. */
ALWAYS_INLINE bool clip(kit_surface *part, const kit_surface *whole, int x, int y, int width,
                        int height) {
    part->x = kit_max(x, whole->x);
    part->y = kit_max(y, whole->y);
    part->width = kit_min(x + width, whole->x + whole->width) - part->x;
    part->height = kit_min(y + height, whole->y + whole->height) - part->y;
    if (part->width <= 0 || part->height <= 0)
        return false;
    part->stride = whole->stride;
    part->pixels = whole->pixels + (part->y - whole->y) * whole->stride + part->x - whole->x;
    return true;
}

HAL_IN_RAM void kit_fill_run(hal_color *to, int count, hal_color color) {
    if ((uintptr_t)to & 2) {
        *to++ = color;
        count--;
    }
    pixel_pair *pairs = (pixel_pair *)(void *)to, pair = color * 0x10001u;
    /* STM takes a cycle a word where STR takes two, and compilers do not use it for this. */
    register uint32_t r3 __asm__("r3") = pair, r4 __asm__("r4") = pair;
    register uint32_t r5 __asm__("r5") = pair, r6 __asm__("r6") = pair;
    int turns = count >> 4;
    if (turns)
        __asm__ volatile(".syntax unified\n"
                         "1: stmia %0!, {r3-r6}\n stmia %0!, {r3-r6}\n subs %1, #1\n bne 1b"
                         : "+l"(pairs), "+l"(turns)
                         : "r"(r3), "r"(r4), "r"(r5), "r"(r6)
                         : "cc", "memory");
    for (count &= 15; count >= 2; count -= 2)
        *pairs++ = pair;
    if (count)
        *(hal_color *)pairs = color;
}

/* Of one pixel or two. The low bits go first, so that none moves into the next channel. */
ALWAYS_INLINE uint32_t halved(uint32_t pixels) {
    return (pixels & 0xF7DEF7DEu) >> 1;
}

HAL_IN_RAM void kit_mix_run(hal_color *to, int count, hal_color color) {
    uint32_t half = halved(color * 0x10001u);
    if ((uintptr_t)to & 2) {
        *to = (hal_color)(halved(*to) + half);
        to++;
        count--;
    }
    pixel_pair *pairs = (pixel_pair *)(void *)to;
    for (; count >= 2; count -= 2, pairs++)
        *pairs = halved(*pairs) + half;
    if (count)
        *(hal_color *)pairs = (hal_color)(halved(*(hal_color *)pairs) + half);
}

ALWAYS_INLINE void put(hal_color *to, unsigned index, const hal_color *palette) {
    if (index)
        *to = palette[index];
}

/* `count` pixels of art. With `step` constant, every offset folds into a load. */
ALWAYS_INLINE void copy_run(hal_color *to, const uint8_t *from, int count, const hal_color *palette,
                            int step) {
    for (; count >= 8; count -= 8, to += 8, from += 8 * step) {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            put(to + i, from[i * step], palette);
    }
    for (; count; count--, to++, from += step)
        put(to, *from, palette);
}

HAL_IN_RAM static void copy_plain(hal_color *to, const uint8_t *from, int count,
                                  const hal_color *palette) {
    copy_run(to, from, count, palette, 1);
}

HAL_IN_RAM static void copy_mirrored(hal_color *to, const uint8_t *from, int count,
                                     const hal_color *palette) {
    copy_run(to, from, count, palette, -1);
}

ALWAYS_INLINE void put_square(hal_color *upper, hal_color *lower, unsigned index,
                              const hal_color *palette) {
    if (index)
        upper[0] = upper[1] = lower[0] = lower[1] = palette[index];
}

/* A row of art at twice its size, into two rows of the screen, which may be the same. */
HAL_IN_RAM static void copy_doubled(hal_color *upper, hal_color *lower, const uint8_t *from,
                                    const hal_color *palette, int count) {
    for (; count >= 8; count -= 8, upper += 16, lower += 16, from += 8) {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            put_square(upper + 2 * i, lower + 2 * i, from[i], palette);
    }
    for (; count; count--, upper += 2, lower += 2)
        put_square(upper, lower, *from++, palette);
}

/* A clip may leave half a pixel of art at any edge. At the left and top, the phase is then 1. */
ALWAYS_INLINE void paint_doubled(const kit_surface *part, const uint8_t *from, int row_step,
                                 int phase_x, int phase_y, const hal_color *palette) {
    int pairs = (part->width - phase_x) >> 1, last = part->width - 1;
    bool half_at_right = (part->width - phase_x) & 1;
    hal_color *upper = part->pixels;
    for (int rows = part->height; rows > 0; rows -= 2 - phase_y, phase_y = 0, from += row_step) {
        hal_color *lower = phase_y || rows == 1 ? upper : upper + part->stride;
        if (phase_x && *from)
            *upper = *lower = palette[*from];
        copy_doubled(upper + phase_x, lower + phase_x, from + phase_x, palette, pairs);
        if (half_at_right && from[phase_x + pairs])
            upper[last] = lower[last] = palette[from[phase_x + pairs]];
        upper = lower + part->stride;
    }
}

/* Any scale, direction and tint. The first pixel of art is `phase` screen pixels in. */
HAL_IN_RAM static void copy_any(hal_color *to, const uint8_t *from, int width, int phase,
                                const kit_item *item) {
    int step = item->style & KIT_FLIP_X ? -1 : 1;
    for (int run = item->scale - phase; width > 0; run = item->scale, from += step) {
        if (*from) {
            hal_color color = item->style & STYLE_TINTED ? item->color : item->palette[*from];
            for (int i = kit_min(run, width); i--;)
                to[i] = color;
        }
        to += run;
        width -= run;
    }
}

/* One frame or tile, with its corner at x, y. */
HAL_IN_RAM static void paint_frame(const kit_surface *whole, const kit_item *item,
                                   const uint8_t *pixels, int x, int y) {
    int scale = item->scale;
    kit_surface part;
    if (!clip(&part, whole, x, y, item->width * scale, item->height * scale))
        return;
    int column = part.x - x, row = part.y - y, phase_x = 0, phase_y = 0;
    if (scale > 1 && (column || row)) {
        phase_x = column % scale;
        phase_y = row % scale;
        column /= scale;
        row /= scale;
    }
    bool flip_x = item->style & KIT_FLIP_X, flip_y = item->style & KIT_FLIP_Y;
    int row_step = flip_y ? -item->width : item->width;
    const uint8_t *from = pixels + (flip_y ? item->height - 1 - row : row) * item->width +
                          (flip_x ? item->width - 1 - column : column);
    bool tinted = item->style & STYLE_TINTED;
    const hal_color *palette = item->palette;
    hal_color *to = part.pixels;

    if (scale == 1 && !tinted) {
        __typeof__(&copy_plain) copy = flip_x ? copy_mirrored : copy_plain;
        for (int rows = part.height; rows--; to += part.stride, from += row_step)
            copy(to, from, part.width, palette);
        return;
    }
    if (scale == 2 && !tinted && !flip_x) {
        paint_doubled(&part, from, row_step, phase_x, phase_y, palette);
        return;
    }
    for (int rows = part.height; rows--; to += part.stride) {
        copy_any(to, from, part.width, phase_x, item);
        if (++phase_y == scale) {
            phase_y = 0;
            from += row_step;
        }
    }
}

HAL_IN_RAM static void paint_glyph(const kit_surface *whole, const kit_item *item,
                                   const uint8_t *rows, int x, int y) {
    int scale = item->scale;
    hal_color color = item->color;
    kit_surface part;
    if (!clip(&part, whole, x, y, item->width * scale, item->height * scale))
        return;
    int phase_y = (part.y - y) % scale;
    rows += (part.y - y) / scale;
    hal_color *to = part.pixels;
    for (int left = part.height; left--; to += part.stride) {
        int start = x - part.x;
        for (uint32_t bits = (uint32_t)*rows << 24; bits; bits <<= 1, start += scale) {
            if (!(bits >> 31))
                continue;
            for (int i = start; i < start + scale; i++) {
                if ((unsigned)i < (unsigned)part.width)
                    to[i] = color;
            }
        }
        if (++phase_y == scale) {
            phase_y = 0;
            rows++;
        }
    }
}

/* A map, a line of text, or the copies of an image that wraps. */
HAL_IN_RAM static void paint_grid(const kit_surface *part, const kit_item *item) {
    int width = item->width * item->scale, height = item->height * item->scale;
    int first_column = (part->x - item->x) / width, row = (part->y - item->y) / height;
    int right = part->x + part->width, bottom = part->y + part->height;
    for (int y = item->y + row * height; y < bottom; y += height, row++) {
        const uint8_t *cell = item->cells + row * item->columns + first_column;
        for (int x = item->x + first_column * width; x < right; x += width, cell++) {
            if (item->kind == ITEM_IMAGE)
                paint_frame(part, item, item->pixels, x, y);
            else if (!*cell)
                continue;
            else if (item->kind == ITEM_TEXT)
                paint_glyph(part, item, item->pixels + *cell * item->height, x, y);
            else if (*cell <= item->tile_count)
                paint_frame(part, item, item->pixels + (*cell - 1) * item->width * item->height, x,
                            y);
        }
    }
}

HAL_IN_RAM void kit_paint_item(const kit_surface *whole, const kit_item *item) {
    const kit_box *box = &item->box;
    kit_surface part;
    if (!clip(&part, whole, box->left, box->top, box->right - box->left, box->bottom - box->top))
        return;
    if (item->kind == ITEM_FILL || item->kind == ITEM_MIX) {
        if (part.width == part.stride) { /* the rows join up */
            part.width *= part.height;
            part.height = 1;
        }
        for (hal_color *row = part.pixels; part.height--; row += part.stride)
            (item->kind == ITEM_FILL ? kit_fill_run : kit_mix_run)(row, part.width, item->color);
    } else if (item->kind == ITEM_IMAGE && !(item->style & (KIT_WRAP_X | KIT_WRAP_Y))) {
        paint_frame(&part, item, item->pixels, item->x, item->y);
    } else if (item->kind >= ITEM_LINE) {
        kit_painters[item->kind - ITEM_LINE](&part, item);
    } else {
        paint_grid(&part, item);
    }
}

HAL_IN_RAM void kit_paint(const kit_picture *picture, const hal_strip *strip) {
    kit_surface whole = {strip->pixels, strip->width, strip->x,
                         strip->y,      strip->width, strip->height};
    int left = strip->x, right = left + strip->width, top = strip->y, bottom = top + strip->height;
    /* What lies behind a rectangle that fills the strip, such as a sky, is not painted. */
    static const kit_item *seen[MAX_ITEMS + WARNING_ITEMS];
    const kit_item **next = seen;
    hal_color background = picture->background;
    const kit_item *const *end = picture->order + picture->count;
    for (const kit_item *const *item = picture->order; item < end; item++) {
        const kit_box *box = &(*item)->box;
        if (box->top >= bottom || box->bottom <= top || box->left >= right || box->right <= left)
            continue;
        if ((*item)->kind == ITEM_FILL && box->top <= top && box->bottom >= bottom &&
            box->left <= left && box->right >= right) {
            background = (*item)->color;
            next = seen;
        } else {
            *next++ = *item;
        }
    }
    kit_fill_run(strip->pixels, strip->width * strip->height, background);
    for (const kit_item **item = seen; item < next; item++)
        kit_paint_item(&whole, *item);
}
