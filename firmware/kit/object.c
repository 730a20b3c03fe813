/* An object: its family, its animation and its look. */
#include "kit_internal.h"

void kit_animate(kit_object *object, const kit_animation *animation) {
    if (object->internal.animation == animation)
        return;
    object->internal.animation = animation;
    object->internal.animation_age = 0;
    if (animation)
        object->frame = animation->first;
}

static int length_frames(const kit_animation *animation) {
    return kit_max(animation->count, 1) * kit_max(animation->step_frames, 1);
}

bool kit_animation_done(const kit_object *object) {
    const kit_animation *animation = object->internal.animation;
    return !animation || object->internal.animation_age == length_frames(animation);
}

static void advance_animation(kit_object *object) {
    const kit_animation *animation = object->internal.animation;
    int *age = &object->internal.animation_age;
    if (++*age == length_frames(animation)) {
        if (animation->once)
            return;
        *age = 0;
    }
    object->frame = animation->first + *age / kit_max(animation->step_frames, 1);
}

void kit_object_update(kit_object *object) {
    object->mercy_frames -= object->mercy_frames > 0;
    object->flash_frames -= object->flash_frames > 0;
    if (!kit_animation_done(object))
        advance_animation(object);
}

/* An object as its ancestors leave it. */
typedef struct {
    int x, y, layer;
    bool hidden;
} placement;

static placement place(const kit_object *object) {
    placement sum = {0};
    for (int depth = 0; object; object = object->parent, depth++) {
        if (depth > MAX_ANCESTORS)
            hal_panic("kit: an object has over %d ancestors; is it its own parent?", MAX_ANCESTORS);
        sum.x += object->x;
        sum.y += object->y;
        sum.layer += object->layer;
        sum.hidden |= object->hidden || object->mercy_frames & BLINK_FRAMES;
    }
    return sum;
}

kit_point kit_position(const kit_object *object) {
    placement at = place(object);
    return (kit_point){at.x, at.y};
}

/* Returns the font to go back to. */
static const kit_font *use_font_of(const kit_object *object) {
    const kit_font *usual = kit_own_font;
    kit_set_font(object->font ? object->font : usual);
    return usual;
}

static kit_point size_of(const kit_object *object) {
    int scale = style_scale(object->style);
    const kit_map *map = object->map;
    if (object->image)
        return (kit_point){object->image->width * scale, object->image->height * scale};
    if (map)
        return (kit_point){map->columns * map->tiles->width * scale,
                           map->rows * map->tiles->height * scale};
    if (!object->text)
        return (kit_point){object->width, object->height};
    const kit_font *usual = use_font_of(object);
    kit_point size = kit_text_size(object->text, object->style);
    kit_set_font(usual);
    return size;
}

kit_rect kit_hitbox(const kit_object *object) {
    kit_point at = kit_position(object);
    const kit_rect *box = &object->hitbox;
    if (box->width > 0 && box->height > 0)
        return (kit_rect){at.x + box->x, at.y + box->y, box->width, box->height};
    kit_point size = size_of(object);
    return (kit_rect){style_left(object->style, at.x, size.x), at.y, size.x, size.y};
}

kit_point kit_middle(const kit_object *object) {
    kit_rect box = kit_hitbox(object);
    return (kit_point){box.x + box.width / 2, box.y + box.height / 2};
}

static void draw_turned(const kit_object *object, int x, int y, kit_style style) {
    int scale = style_scale(style);
    kit_point size = {object->image->width * scale, object->image->height * scale};
    kit_draw_turned(style_left(style, x, size.x) + size.x / 2, y + size.y / 2, object->image,
                    object->frame, object->degrees, object->zoom ? object->zoom : KIT_PIXEL, style);
}

void kit_object_show(const kit_object *object, int x, int y, kit_style style) {
    if (object->image && (object->degrees || object->zoom)) {
        draw_turned(object, x, y, style);
    } else if (object->image) {
        kit_draw_image(x, y, object->image, object->frame, style);
    } else if (object->map) {
        kit_draw_map(x, y, object->map, style);
    } else if (object->text) {
        const kit_font *usual = use_font_of(object);
        kit_text_draw(x, y, object->color, style, object->text);
        kit_set_font(usual);
    } else {
        kit_draw_rect((kit_rect){x, y, object->width, object->height}, object->color, style);
    }
}

void kit_object_draw(const kit_object *object) {
    placement at = place(object);
    if (at.hidden)
        return;
    kit_draw_layer(at.layer);
    kit_object_show(object, at.x, at.y,
                    object->style | (object->flash_frames > 0 ? KIT_TINT(KIT_WHITE) : 0));
}
