/* Python's images, maps, fonts and text as the kit's structs. Their sizes are checked here. */
#include "binding.h"

enum { MAX_SIDE = 32767 };

static uint16_t side(py_value value) {
    int number = py_number(value);
    if (number < 1 || number > MAX_SIDE)
        py_raise(VALUE_ERROR, "an Image or a Map is needed, with sides of 1 to %d", MAX_SIDE);
    return (uint16_t)number;
}

static const void *aligned(py_buffer buffer) {
    if ((uintptr_t)buffer.data % 4)
        py_raise(VALUE_ERROR, "a buffer must start at a multiple of 4 bytes");
    return buffer.data;
}

void load_image(py_value image, kit_image *to) {
    py_fields fields;
    py_read(image, &fields);
    to->width = side(fields.width);
    to->height = side(fields.height);
    size_t frame_bytes = (size_t)to->width * to->height;
    py_buffer pixels = py_bytes(fields.pixels, frame_bytes, "an image's pixels");
    to->pixels = pixels.data;
    to->frames = (uint16_t)py_number(fields.frames);
    if (to->frames > pixels.size || frame_bytes * to->frames > pixels.size)
        py_raise(VALUE_ERROR, "an image has more frames than pixels");
    to->palette = aligned(py_bytes(fields.palette, 0, "an image's palette"));
}

void load_map(py_value map, loaded_map *to) {
    py_fields fields;
    py_read(map, &fields);
    to->map = (kit_map){&to->tiles, .columns = side(fields.columns), .rows = side(fields.rows)};
    load_image(fields.tiles, &to->tiles);
    to->map.cells =
        py_bytes(fields.cells, (size_t)to->map.columns * to->map.rows, "a map's cells").data;
    if (py_given(fields._flags))
        to->map.flags = py_bytes(fields._flags, to->tiles.frames + 1u, "a map's flags").data;
    if (py_given(fields._steps))
        to->map.animation = aligned(py_bytes(fields._steps, sizeof(kit_tile_step), "steps"));
}

/* The display list keeps the pointer, so the struct lives in the font's own data. */
const kit_font *load_font(py_value font) {
    if (!py_given(font))
        return NULL;
    py_fields fields;
    py_read(font, &fields);
    kit_font *loaded = (kit_font *)aligned(py_bytes(fields._data, sizeof *loaded, "a Font"));
    loaded->glyphs = (const kit_glyph *)(loaded + 1);
    loaded->rows = (const uint8_t *)(loaded->glyphs + loaded->count);
    return loaded;
}

kit_style load_style(py_value style, py_value scale, py_value tint) {
    return ((kit_style)py_number(style) & (2 * KIT_TRANSLUCENT - 1)) |
           KIT_SCALE(kit_clamp(py_number(scale), 0, 15)) |
           (py_given(tint) ? KIT_TINT(py_number(tint)) : 0);
}

/* {} takes a str or a number, {:5} pads a number with spaces, and {:05} with zeros. */
const char *load_text(py_value text, py_value value) {
    static char line[256];
    if (py_is_int(text)) {
        hal_format(line, sizeof line, "%d", py_number(text));
        return line;
    }
    const char *start = py_text(text), *open = start;
    if (!py_given(value))
        return start;
    while (*open && *open != '{')
        open++;
    const char *close = open + (*open != 0);
    char format[8] = "%", *end = format + 1;
    for (close += *close == ':'; *close >= '0' && *close <= '9' && end < format + 4;)
        *end++ = *close++;
    if (*close != '}')
        py_raise(VALUE_ERROR, "a text with a value needs {}, {:5} or {:05}");
    bool is_text = py_is_name(value) || py_type_of(value) == (const py_type *)py.str;
    memcpy(end, is_text ? "s%s" : "d%s", 4);
    size_t before = (size_t)kit_min(open - start, sizeof line - 1);
    memcpy(line, start, before);
    hal_format(line + before, sizeof line - before, format,
               is_text ? (uintptr_t)py_text(value) : (uintptr_t)py_number(value), close + 1);
    return line;
}

static const kit_map *map_of(py_value map) {
    static loaded_map loaded;
    load_map(map, &loaded);
    return &loaded.map;
}

CALL(cell) {
    return py_int(kit_cell(map_of(args[0]), NUMBER(1), NUMBER(2)));
}

CALL(flags) {
    return py_int(kit_cell_flags(map_of(args[0]), NUMBER(1), NUMBER(2)));
}

CALL(set_cell) {
    kit_set_cell((kit_map *)map_of(args[0]), NUMBER(1), NUMBER(2), NUMBER(3));
    return PY_NONE;
}
