/* What the files that bind the kit to Python know of each other. */
#ifndef BINDING_H
#define BINDING_H

#include "micropython.h"

/* ---- values.c ---- */

/* From board/kit_native.py, in the order that it gives them. */
extern struct py_helpers {
    py_value fail, message, missing, to_int, setattr, getattr, str, tuple, init_name;
} py;

typedef enum { SAY, RUNTIME_ERROR, TYPE_ERROR, VALUE_ERROR } py_error;
__attribute__((noreturn)) void py_raise(py_error error, const char *format, ...) HAL_PRINTF(2);

py_value py_call(py_value function, size_t count, size_t keywords, const py_value *args);
#define PY_CALL(function, ...)                                                                     \
    py_call(function, sizeof((py_value[]){__VA_ARGS__}) / sizeof(py_value), 0,                     \
            (py_value[]){__VA_ARGS__})

int py_convert_number(py_value value);

/* None and False are 0. A float is cut to a whole number. */
static inline int py_number(py_value value) {
    return py_is_int(value) ? (int)value >> 1 : value ? py_convert_number(value) : 0;
}

py_buffer py_bytes(py_value value, size_t least_size, const char *what);
const char *py_text(py_value value);
const py_tuple *py_tuple_of(py_value value, size_t least_count, const char *what);

/* The attributes that native code reads, of any of the kit's classes. */
/* clang-format off */
#define FIELDS(X)                                                                                  \
    X(x) X(y) X(parent) X(layer) X(hidden) X(image) X(map) X(text) X(value) X(font) X(width)       \
    X(height) X(frame) X(color) X(style) X(scale) X(tint) X(degrees) X(zoom) X(vx) X(vy) X(hitbox) \
    X(on_ground) X(drop_through) X(hit_x) X(hit_y) X(hit_column) X(hit_row) X(mercy_frames)        \
    X(flash_frames) X(animation) X(alive) X(_playing) X(_age) X(_fractions) X(_listens)            \
    X(pixels) X(palette) X(frames) X(tiles) X(cells) X(columns) X(rows) X(_flags) X(_steps)        \
    X(first) X(count) X(step_frames) X(once) X(items) X(selected) X(_data)                         \
    X(background) X(pause_buttons)
/* clang-format on */

#define AS_MEMBER(name) name,
typedef struct {
    py_value FIELDS(AS_MEMBER) end;
} py_fields;
#define FIELD(name) ((int)(offsetof(py_fields, name) / sizeof(py_value)))

/* An instance's own attributes, over those of its classes. What only the root class has stays 0,
 * which saves reading it: its defaults all stand for zero. */
void py_read(py_value object, py_fields *fields);
py_value py_own_field(py_value object, int field);
void py_write(py_value object, int field, py_value value);
void py_learn_names(py_value root_class);

/* ---- calls.c ---- */

typedef py_value (*native_call)(const py_value *args);
typedef struct {
    const char *name;
    native_call run;
} call_entry;

/* A function that board/kit.py binds by this name, and whose parameters it lists. */
#define CALL(name)                                                                                 \
    static py_value call_##name(const py_value *args);                                             \
    __attribute__((used, section(".calls"))) static const call_entry entry_##name = {#name,        \
                                                                                     call_##name}; \
    static py_value call_##name(__attribute__((unused)) const py_value *args)
#define ACTION(name, ...)                                                                          \
    CALL(name) {                                                                                   \
        __VA_ARGS__;                                                                               \
        return PY_NONE;                                                                            \
    }
#define QUERY(name, as_value, ...)                                                                 \
    CALL(name) {                                                                                   \
        return as_value(__VA_ARGS__);                                                              \
    }
#define NUMBER(index) py_number(args[index])

/* For a function that is bound with no parameters, and so takes any. */
extern size_t call_count, call_keywords;

void py_make_type(py_type *type, uint16_t flags, int slot, void *function);

/* ---- assets.c ---- */

typedef struct {
    kit_map map;
    kit_image tiles;
} loaded_map;

void load_image(py_value image, kit_image *to);
void load_map(py_value map, loaded_map *to);
const kit_font *load_font(py_value font);
kit_style load_style(py_value style, py_value scale, py_value tint);

/* `text`, or a number as text, with `value` in place of its {}. It lasts until the next call. */
const char *load_text(py_value text, py_value value);

/* ---- sprites.c ---- */

typedef struct {
    kit_object object, ancestors;
    kit_image image;
    loaded_map map;
    py_fields fields;
} loaded_sprite;

void load_sprite(py_value sprite, loaded_sprite *to);
void sprite_update(py_value sprite);

/* ---- stage.c ---- */

bool sprite_is_alive(py_value sprite);
const py_tuple *pool_items(py_value pool);
void stage_aim_camera(void);

#endif
