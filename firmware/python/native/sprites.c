/* A Sprite is a plain Python object. For each job it is read into a kit_object. */
#include "binding.h"

static void load_ancestors(py_value parent, kit_object *sum) {
    *sum = (kit_object){0};
    py_fields fields;
    for (int depth = 0; py_given(parent); parent = fields.parent, depth++) {
        if (depth == MAX_ANCESTORS)
            py_raise(VALUE_ERROR, "a sprite has over %d ancestors; is it its own parent?", depth);
        py_read(parent, &fields);
        sum->x += py_number(fields.x);
        sum->y += py_number(fields.y);
        sum->layer += py_number(fields.layer);
        sum->hidden |= py_number(fields.hidden) || py_number(fields.mercy_frames) & BLINK_FRAMES;
    }
}

void load_sprite(py_value sprite, loaded_sprite *to) {
    const py_fields *fields = &to->fields;
    kit_object *object = &to->object;
    py_read(sprite, &to->fields);
    *object = (kit_object){
        .x = py_number(fields->x),
        .y = py_number(fields->y),
        .layer = py_number(fields->layer),
        .hidden = py_number(fields->hidden),
        .width = py_number(fields->width),
        .height = py_number(fields->height),
        .frame = py_number(fields->frame),
        .color = fields->color ? (hal_color)py_number(fields->color) : KIT_WHITE,
        .style = load_style(fields->style, fields->scale, fields->tint),
        .degrees = py_number(fields->degrees),
        .zoom = py_number(fields->zoom),
        .mercy_frames = py_number(fields->mercy_frames),
        .flash_frames = py_number(fields->flash_frames),
    };
    if (py_given(fields->parent))
        load_ancestors(fields->parent, object->parent = &to->ancestors);
    if (py_given(fields->image)) {
        load_image(fields->image, &to->image);
        object->image = &to->image;
    } else if (py_given(fields->map)) {
        load_map(fields->map, &to->map);
        object->map = &to->map.map;
    } else if (py_given(fields->text)) {
        object->text = load_text(fields->text, fields->value);
        object->font = load_font(fields->font);
    }
    if (py_given(fields->hitbox)) {
        const py_value *args =
            py_tuple_of(fields->hitbox, 4, "a hitbox is a tuple: (x, y, width, height)")->items;
        object->hitbox = (kit_rect){NUMBER(0), NUMBER(1), NUMBER(2), NUMBER(3)};
    }
}

/* Writes only what has changed, so that a sprite gains no attribute that it does not need. */
#define STORE(name, number, as_value)                                                              \
    if ((int)(number) != py_number(fields->name))                                                  \
    py_write(sprite, FIELD(name), as_value(number))

/* One that has just been set starts from its first frame. */
static void load_animation(py_value sprite, const py_fields *fields, kit_animation *animation,
                           kit_object *object) {
    if (!py_given(fields->animation)) {
        if (py_given(fields->_playing))
            py_write(sprite, FIELD(_playing), PY_NONE);
        return;
    }
    py_fields own;
    py_read(fields->animation, &own);
    *animation = (kit_animation){(uint16_t)py_number(own.first), (uint16_t)py_number(own.count),
                                 (uint16_t)py_number(own.step_frames), py_number(own.once)};
    kit_animate(object, animation);
    if (fields->_playing == fields->animation) {
        object->internal.animation_age = py_number(fields->_age);
        object->frame = py_number(fields->frame);
        return;
    }
    py_write(sprite, FIELD(_playing), fields->animation);
    py_write(sprite, FIELD(_age), py_int(0));
    py_write(sprite, FIELD(frame), py_int(object->frame));
}

void sprite_update(py_value sprite) {
    py_fields own, *fields = &own;
    py_read(sprite, fields);
    if (!(fields->animation | fields->mercy_frames | fields->flash_frames))
        return;
    kit_animation animation;
    kit_object object = {.mercy_frames = py_number(fields->mercy_frames),
                         .flash_frames = py_number(fields->flash_frames)};
    load_animation(sprite, fields, &animation, &object);
    kit_object_update(&object);
    STORE(mercy_frames, object.mercy_frames, py_int);
    STORE(flash_frames, object.flash_frames, py_int);
    if (object.internal.animation) {
        py_write(sprite, FIELD(_age), py_int(object.internal.animation_age));
        py_write(sprite, FIELD(frame), py_int(object.frame));
    }
}

CALL(animation_done) {
    py_fields fields;
    kit_animation animation;
    kit_object object = {0};
    py_read(args[0], &fields);
    load_animation(args[0], &fields, &animation, &object);
    return py_bool(kit_animation_done(&object));
}

/* The two that a call is about. They are too large for MicroPython's small stack. */
static loaded_sprite pair[2];

static kit_object *loaded(int which, py_value sprite) {
    load_sprite(sprite, &pair[which]);
    return &pair[which].object;
}

/* Each fraction is within a pixel either way. */
enum { FRACTION_BITS = 10, FRACTION_MASK = (1 << FRACTION_BITS) - 1 };

CALL(move) {
    py_value sprite = args[0];
    kit_object *object = loaded(0, sprite);
    const py_fields *fields = &pair[0].fields;
    int fractions = py_number(fields->_fractions);
    object->vx = py_number(fields->vx);
    object->vy = py_number(fields->vy);
    object->drop_through = py_number(fields->drop_through);
    object->internal.fraction_x = (int16_t)((int16_t)(fractions << 6) >> 6);
    object->internal.fraction_y = (int16_t)(fractions >> FRACTION_BITS);
    kit_hit hit = kit_move(object, py_given(args[1]) ? loaded(1, args[1]) : NULL);
    fractions = object->internal.fraction_y * (1 << FRACTION_BITS) |
                (object->internal.fraction_x & FRACTION_MASK);
    STORE(x, object->x, py_int);
    STORE(y, object->y, py_int);
    STORE(vx, object->vx, py_int);
    STORE(vy, object->vy, py_int);
    STORE(_fractions, fractions, py_int);
    STORE(on_ground, object->on_ground, py_bool);
    STORE(hit_x, hit.x.speed, py_int);
    STORE(hit_y, hit.y.speed, py_int);
    const kit_contact *contact = hit.y.speed ? &hit.y : &hit.x;
    if (contact->speed) {
        STORE(hit_column, contact->column, py_int);
        STORE(hit_row, contact->row, py_int);
    }
    return py_bool(contact->speed);
}

CALL(touches) {
    kit_rect box = kit_hitbox(loaded(0, args[0]));
    return py_bool(kit_overlap(box, kit_hitbox(loaded(1, args[1]))));
}

CALL(first_touching) {
    kit_rect box = kit_hitbox(loaded(0, args[0]));
    const py_tuple *all = pool_items(args[1]);
    for (const py_value *each = all->items; each < all->items + all->count; each++) {
        if (*each != args[0] && sprite_is_alive(*each) &&
            kit_overlap(box, kit_hitbox(loaded(1, *each))))
            return *each;
    }
    return PY_NONE;
}

CALL(near) {
    return py_bool(kit_near(loaded(0, args[0]), loaded(1, args[1]), NUMBER(2)));
}

CALL(middle_x) {
    return py_int(kit_middle(loaded(0, args[0])).x);
}

CALL(middle_y) {
    return py_int(kit_middle(loaded(0, args[0])).y);
}

CALL(column_at) {
    return py_int(kit_cell_at(loaded(0, args[0]), (kit_point){NUMBER(1), 0}).x);
}

CALL(row_at) {
    return py_int(kit_cell_at(loaded(0, args[0]), (kit_point){0, NUMBER(1)}).y);
}

CALL(limit) {
    if (py_is_int(args[0]))
        kit_camera_limit((kit_rect){NUMBER(0), NUMBER(1), NUMBER(2), NUMBER(3)});
    else
        kit_camera_limit(py_given(args[0]) ? kit_hitbox(loaded(0, args[0])) : (kit_rect){0});
    return PY_NONE;
}

/* Sprite(**attributes). A name that the class does not have is a slip of the pen. */
CALL(construct) {
    size_t count = call_count, keywords = call_keywords;
    if (count != 1)
        py_raise(TYPE_ERROR, "a Sprite takes only keywords, as in Sprite(image=hero_image, x=4)");
    for (const py_value *keyword = args + 1; keywords--; keyword += 2) {
        if (PY_CALL(py.getattr, (py_value)py_type_of(args[0]), keyword[0], py.missing) ==
            py.missing)
            py_raise(TYPE_ERROR, "this kind of sprite has no attribute %s", py_text(keyword[0]));
        PY_CALL(py.setattr, args[0], keyword[0], keyword[1]);
    }
    return PY_NONE;
}
