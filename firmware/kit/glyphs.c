/* Lines of UTF-8 in a game's own font, whose glyphs each have their own width. */
#include "kit_internal.h"

static int find_glyph(uint32_t code) {
    int low = 0, high = kit_own_font->count - 1;
    while (low < high) {
        int middle = (low + high) / 2;
        if (kit_own_font->glyphs[middle].code < code)
            low = middle + 1;
        else
            high = middle;
    }
    return kit_own_font->glyphs[low].code == code || code == '?' ? low : find_glyph('?');
}

/* Takes a character, and gives its glyph's number. At the line's end it gives -1. */
static int next_glyph(const char **line) {
    const uint8_t *byte = (const uint8_t *)*line;
    uint32_t code = *byte++;
    if (!code || code == '\n')
        return -1;
    code &= code >= 0xF0 ? 0x07 : code >= 0xE0 ? 0x0F : code >= 0x80 ? 0x1F : 0x7F;
    while ((*byte & 0xC0) == 0x80)
        code = code << 6 | (*byte++ & 0x3F);
    *line = (const char *)byte;
    return find_glyph(code);
}

int kit_glyphs_width(const char *line) {
    int width = 0;
    for (int number; (number = next_glyph(&line)) >= 0;)
        width += kit_own_font->glyphs[number].advance;
    return width;
}

static void paint_row(hal_color *to, int width, int x, const uint8_t *bits, int count,
                      const kit_item *item) {
    for (int column = 0; column < count; column++, x += item->scale) {
        if (!(bits[column >> 3] << (column & 7) & 0x80))
            continue;
        for (int i = kit_max(x, 0); i < x + item->scale && i < width; i++)
            to[i] = item->color;
    }
}

static void paint_glyphs(const kit_surface *part, const kit_item *item) {
    const kit_font *font = (const kit_font *)(const void *)item->pixels;
    const uint16_t *number = (const uint16_t *)(const void *)item->cells;
    for (int y = part->y; y < part->y + part->height; y++) {
        int row = (y - item->y) / item->scale, pen = item->x - part->x;
        for (int i = 0; i < item->columns / 2; i++) {
            const kit_glyph *glyph = &font->glyphs[number[i]];
            paint_row(surface_row(part, y), part->width, pen + glyph->left * item->scale,
                      font->rows + glyph->offset + row * ((glyph->width + 7) / 8), glyph->width,
                      item);
            pen += glyph->advance * item->scale;
        }
    }
}

void kit_glyphs_draw(int x, int y, hal_color color, int scale, const char *line) {
    int left = 0, right = 0, count = 0, pen = 0, number;
    for (const char *rest = line; (number = next_glyph(&rest)) >= 0; count++) {
        const kit_glyph *glyph = &kit_own_font->glyphs[number];
        left = kit_min(left, pen + glyph->left);
        right = kit_max(right, pen + glyph->left + glyph->width);
        pen += glyph->advance;
    }
    kit_rect area = {x + left * scale, y, (right - left) * scale, kit_own_font->height * scale};
    kit_item *item = kit_picture_add_painted(ITEM_GLYPHS, paint_glyphs, area, 2 * (size_t)count);
    if (!item)
        return;
    for (uint16_t *cell = (uint16_t *)(void *)item->cells; count--;)
        *cell++ = (uint16_t)next_glyph(&line);
    item->x = x;
    item->pixels = (const uint8_t *)kit_own_font;
    item->scale = (uint8_t)scale;
    item->color = color;
}
