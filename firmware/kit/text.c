/* Text, in the kit's two fixed-width fonts or by way of glyphs.c. */
#include "kit_internal.h"

typedef struct {
    const uint8_t *glyphs;
    int width, height; /* the width includes the gap after a glyph */
    int scale;
} font;

const kit_font *kit_own_font;

void kit_set_font(const kit_font *to) {
    kit_own_font = to;
}

static font font_for(kit_style style) {
    if (kit_own_font)
        return (font){NULL, 0, kit_own_font->height, style_scale(style)};
    bool scaled = style & KIT_SCALE(15);
    int scale = scaled ? style_scale(style) : KIT_TEXT_SCALE;
    if (style & KIT_SMALL || (!scaled && KIT_CHAR_WIDTH == 4))
        return (font){(const uint8_t *)kit_small_font, 4, SMALL_FONT_HEIGHT, scale};
    return (font){(const uint8_t *)kit_large_font, 6, FONT_HEIGHT, scale};
}

static bool continues_character(char byte) {
    return (byte & 0xC0) == 0x80;
}

/* Counts the characters of a line, and finds its end. A UTF-8 sequence is one character. */
static int measure_line(const char *line, const char **end) {
    int length = 0;
    for (; *line && *line != '\n'; line++)
        length += !continues_character(*line);
    *end = line;
    return length;
}

static int width_of(const font *face, const char *line, int length) {
    return (face->glyphs ? kit_max(length * face->width - 1, 0) : kit_glyphs_width(line)) *
           face->scale;
}

static void add_line(int x, int y, hal_color color, const font *face, const char *line,
                     int length) {
    if (!face->glyphs) {
        kit_glyphs_draw(x, y, color, face->scale, line);
        return;
    }
    kit_rect area = {x, y, length * face->width * face->scale, face->height * face->scale};
    kit_item *item = kit_picture_add(ITEM_TEXT, area, length, 1);
    if (!item)
        return;
    item->pixels = face->glyphs;
    item->width = (uint16_t)face->width;
    item->height = (uint16_t)face->height;
    item->scale = (uint8_t)face->scale;
    item->color = color;
    for (uint8_t *cell = item->cells; cell < item->cells + length; line++) {
        unsigned glyph = (unsigned)((uint8_t)*line - FIRST_GLYPH);
        if (!continues_character(*line))
            *cell++ = (uint8_t)(glyph < GLYPHS ? glyph : '?' - FIRST_GLYPH);
    }
}

void kit_text_draw(int x, int y, hal_color color, kit_style style, const char *text) {
    font face = font_for(style);
    kit_point at = kit_picture_to_screen(x, y);
    for (const char *end;; text = end + 1, at.y += (face.height + 1) * face.scale) {
        int length = measure_line(text, &end);
        int left = style_left(style, at.x, width_of(&face, text, length));
        if (style & KIT_SHADOW)
            add_line(left + face.scale, at.y + face.scale, KIT_BLACK, &face, text, length);
        add_line(left, at.y, color, &face, text, length);
        if (!*end)
            return;
    }
}

void kit_draw_text(int x, int y, hal_color color, kit_style style, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    hal_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    kit_text_draw(x, y, color, style, text);
}

kit_point kit_text_size(const char *text, kit_style style) {
    font face = font_for(style);
    kit_point size = {0, -face.scale};
    for (const char *end;; text = end + 1) {
        size.x = kit_max(size.x, width_of(&face, text, measure_line(text, &end)));
        size.y += (face.height + 1) * face.scale;
        if (!*end)
            return size;
    }
}

int kit_wrap_text(char *text, int columns) {
    int lines = 1, column = 0, word_length = 0;
    for (char *space = NULL; *text; text++) {
        if (continues_character(*text))
            continue;
        column++;
        word_length++;
        if (*text == ' ' || *text == '\n') {
            space = text;
            word_length = 0;
        }
        if (space && (column > columns || *text == '\n')) {
            *space = '\n';
            space = NULL;
            column = word_length;
            lines++;
        }
    }
    return lines;
}
