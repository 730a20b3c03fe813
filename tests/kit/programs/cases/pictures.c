/* The painter against a plain model, and scenes for the host to check dirty rectangles on. */
#include "cases.h"

static bool one_in(int n) {
    return kit_random(1, n) == 1;
}

static kit_style random_style(int wrap_odds) {
    kit_style style = (kit_style)kit_random(0, 3) | KIT_SCALE(one_in(2) ? 1 : kit_random(2, 3));
    if (one_in(wrap_odds))
        style |= (kit_style)kit_random(1, 3) * KIT_WRAP_X;
    if (one_in(6))
        style |= KIT_TINT(hal_random());
    return style;
}

/* What an image or a map should show at a pixel, on black. */
static hal_color model(const kit_object *object, int x, int y) {
    const kit_map *map = object->map;
    const kit_image *image = map ? map->tiles : object->image;
    int width = image->width * (map ? map->columns : 1), frame = object->frame;
    int height = image->height * (map ? map->rows : 1);
    x = floor_div(x - object->x, style_scale(object->style));
    y = floor_div(y - object->y, style_scale(object->style));
    x = object->style & KIT_WRAP_X ? floor_mod(x, width) : x;
    y = object->style & KIT_WRAP_Y ? floor_mod(y, height) : y;
    if (x < 0 || x >= width || y < 0 || y >= height)
        return KIT_BLACK;
    if (map) {
        frame = kit_cell(map, x / 8, y / 8) - 1;
        x %= 8;
        y %= 8;
    } else {
        x = object->style & KIT_FLIP_X ? width - 1 - x : x;
        y = object->style & KIT_FLIP_Y ? height - 1 - y : y;
    }
    int index = frame < 0 ? 0 : image->pixels[(frame * image->height + y) * image->width + x];
    if (!index)
        return KIT_BLACK;
    return object->style & STYLE_TINTED ? (hal_color)(object->style >> 16) : image->palette[index];
}

CASE(images_and_maps_match_a_plain_model_in_every_style_and_clip) {
    static kit_object object;
    static _Alignas(4) hal_color pixels[40 * 12 + 1];
    kit_add(&object);
    hal_random_seed(5);
    for (int round = 0; round < 300; round++) {
        object = (kit_object){.x = kit_random(-12, 12), .y = kit_random(-8, 6)};
        object.style = random_style(4);
        object.frame = kit_random(0, 2);
        if (one_in(3)) {
            object.map = &room_map;
            object.x *= 8;
        } else {
            object.image = &odd_image;
        }
        step(0);
        hal_strip strip = {pixels, kit_random(0, 8), kit_random(0, 4), kit_random(1, 40),
                           kit_random(1, 12)};
        int count = strip.width * strip.height;
        pixels[count] = 0x1234;
        kit_picture_paint(&strip, NULL);
        CHECK_EQ(pixels[count], 0x1234);
        for (int i = 0; i < count; i++)
            CHECK_EQ(pixels[i],
                     model(&object, strip.x + i % strip.width, strip.y + i / strip.width));
    }
}

CASE(stacked_rectangles_match_a_plain_model_whether_or_not_they_fill_the_strip) {
    static kit_object stack[4];
    static _Alignas(4) hal_color pixels[20 * 6 + 1];
    hal_random_seed(6);
    for (int i = 0; i < KIT_COUNT(stack); i++) {
        stack[i] = (kit_object){.layer = i, .color = (hal_color)(0x1111 * (i + 1))};
        kit_add(&stack[i]);
    }
    for (int round = 0; round < 300; round++) {
        for (kit_object *each = stack; each < stack + KIT_COUNT(stack); each++) {
            each->x = kit_random(0, 3);
            each->y = kit_random(0, 3);
            each->width = kit_random(1, 26);
            each->height = kit_random(1, 10);
        }
        step(0);
        hal_strip strip = {pixels, 2, 2, kit_random(1, 20), kit_random(1, 6)};
        int count = strip.width * strip.height;
        pixels[count] = 0x1234;
        kit_picture_paint(&strip, NULL);
        CHECK_EQ(pixels[count], 0x1234);
        for (int i = 0; i < count; i++) {
            kit_rect pixel = {strip.x + i % strip.width, strip.y + i / strip.width, 1, 1};
            hal_color expected = KIT_BLACK;
            for (const kit_object *each = stack; each < stack + KIT_COUNT(stack); each++) {
                if (kit_overlap(pixel, (kit_rect){each->x, each->y, each->width, each->height}))
                    expected = each->color;
            }
            CHECK_EQ(pixels[i], expected);
        }
    }
}

static kit_object objects[90];
static uint8_t cells[15][20];
static const kit_map map = {&tiles_image, (const uint8_t *)cells, 20, 15, NULL, NULL, 0};
static char text[] = "Score 0\nnext";
static int counter;

static void reroll(kit_object *object) {
    int index = (int)(object - objects);
    *object = (kit_object){
        .x = kit_random(-30, HAL_WIDTH),
        .y = kit_random(-30, HAL_HEIGHT),
        .layer = kit_random(-4, 7),
        .color = (hal_color)hal_random(),
        .style = random_style(80) | (kit_style)(hal_random() & hal_random() & 0x3F0),
    };
    if (index && one_in(8))
        object->parent = &objects[kit_random(0, kit_min(index - 1, 3))];
    if (index == 1) {
        object->map = &map;
    } else if (one_in(6)) {
        object->text = text;
    } else if (one_in(4)) {
        object->width = kit_random(0, 50);
        object->height = kit_random(0, 50);
    } else {
        object->image = &odd_image;
    }
    kit_add(object);
}

static void change_something(void) {
    kit_object *object = &objects[kit_random(0, KIT_COUNT(objects) - 1)];
    switch (kit_random(0, 13)) {
    case 0:
        reroll(object);
        break;
    case 1:
        kit_remove(object);
        break;
    case 2: /* to the front of its layer */
        kit_remove(object);
        kit_add(object);
        break;
    case 3:
        object->hidden = !object->hidden;
        break;
    case 4:
        object->layer = kit_random(-4, 7);
        break;
    case 5:
        object->frame++;
        object->color ^= 0x841;
        break;
    case 6:
        object->style ^= KIT_FLIP_X | KIT_TRANSLUCENT;
        break;
    case 7:
        cells[kit_random(0, 14)][kit_random(0, 19)] = (uint8_t)kit_random(0, 4);
        break;
    case 8:
        text[kit_random(0, sizeof text - 2)] = (char)kit_random(10, 126);
        break;
    case 9:
        counter += kit_random(0, 40);
        break;
    case 10:
        kit_hurt(object, 9);
        if (one_in(4))
            kit_particles(&(kit_burst){.x = object->x, .y = object->y, .color = RED, .frames = 6});
        break;
    default:
        object->x += kit_random(-3, 3);
        object->y += kit_random(-3, 3);
    }
}

static void random_draw(void) {
    kit_draw_text(HAL_WIDTH / 2, 5, GREEN, KIT_CENTER | KIT_SHADOW, "%d", counter);
    for (int i = 0; i < counter % 5; i++)
        kit_draw_image(40, 40, &odd_image, i, 0);
}

/* Shows each picture twice: as dirty rectangles leave it, and redrawn. */
SCENARIO(random_scenes) {
    static const kit_scene scene = {.draw = random_draw, .background = HAL_RGB(40, 40, 40)};
    start(&scene, NULL, 0);
    for (int i = 0; i < 20 * 15; i++)
        cells[i / 20][i % 20] = (uint8_t)kit_random(0, 3);
    for (int i = 0; i < KIT_COUNT(objects); i++)
        reroll(&objects[i]);
    for (;;) {
        for (int frame = 0; frame < 4; frame++) {
            for (int changes = one_in(8) ? 70 : kit_random(0, 5); changes; changes--)
                change_something();
            if (one_in(30))
                kit_camera_move(kit_random(-9, 9), kit_random(-9, 9));
            step(0);
            if (frame == 3 || !one_in(4))
                kit_dirty_send();
        }
        show();
        kit_redraw();
        kit_dirty_send();
        show();
    }
}

/* The same, for mostly empty maps that drift. Their tiles have transparent edges. */
SCENARIO(sparse_maps) {
    static const uint8_t dots[2][4][4] = {{[1] = {[2] = 1}}, {[2] = {1, 1}, [3] = {[1] = 1}}};
    static const hal_color palette[] = {0, RED};
    static const kit_image tiles = {&dots[0][0][0], palette, 4, 4, 2};
    static const kit_map sky = {&tiles, (const uint8_t *)cells, 20, 15, NULL, NULL, 0};
    for (int i = 0; i < 12; i++)
        cells[kit_random(0, 14)][kit_random(0, 19)] = (uint8_t)kit_random(1, 3);
    for (int i = 0; i < 10; i++) {
        objects[i] = (kit_object){.map = &sky, .x = 30 * i - 40, .y = 25 * i - 30};
        objects[i].style = i % 4 ? random_style(1000) : KIT_SCALE(3) | KIT_WRAP_X | KIT_WRAP_Y;
        kit_add(&objects[i]);
    }
    for (;;) {
        for (int moves = one_in(4) ? 30 : 2; moves; moves--) {
            kit_object *object = &objects[kit_random(0, 9)];
            object->x += kit_random(-9, 9);
            object->y += kit_random(1, 9);
        }
        step(0);
        kit_dirty_send();
        show();
        kit_redraw();
        kit_dirty_send();
        show();
    }
}

static void veil_draw(void) {
    for (int y = 0; y < 8; y++)
        kit_draw_rect((kit_rect){1 + y % 2, y, 1 + y / 2, 1}, 0x0841 | RED, KIT_TRANSLUCENT);
}

CASE(translucent_rectangles_mix_at_every_alignment) {
    static const kit_scene scene = {.draw = veil_draw, .background = 0xFFFF};
    static _Alignas(4) hal_color pixels[8][8];
    start(&scene, NULL, 0);
    step(0);
    kit_picture_paint(&(hal_strip){&pixels[0][0], 0, 0, 8, 8}, NULL);
    for (int y = 0; y < 8; y++) {
        for (int x = 0, left = 1 + y % 2; x < 8; x++)
            CHECK_EQ(pixels[y][x], x >= left && x <= left + y / 2 ? 0xF40F : 0xFFFF);
    }
}

/* Covers the panel in blue behind the kit's back, so that whatever the kit sends shows. */
static void show_what_is_sent(void) {
    hal_display_fill(0, 0, HAL_WIDTH, HAL_HEIGHT, BLUE);
    steps(3, 0);
    kit_dirty_send();
    show();
}

SCENARIO(small_changes) {
    objects[0] = (kit_object){.map = &map};
    objects[1] = (kit_object){.text = text, .color = RED, .y = 200, .style = KIT_SCALE(1)};
    objects[2] = (kit_object){.image = &tiles_image, .x = 200, .y = 50};
    for (int i = 0; i < 3; i++)
        kit_add(&objects[i]);
    step(0);
    kit_dirty_send();
    show_what_is_sent();
    cells[2][3] = 1;
    show_what_is_sent();
    text[6] = '1';
    show_what_is_sent();
    objects[2].x += 2;
    show_what_is_sent();
}

static void crowded_draw(void) {
    for (int i = 0; i < 400; i++)
        kit_draw_rect((kit_rect){i % 20, i / 20, 1, 1}, RED, 0);
}

SCENARIO(crowded) {
    static const kit_scene scene = {.draw = crowded_draw};
    start(&scene, NULL, 0);
    step(0);
    CHECK(pixel(HAL_WIDTH - 1, 0) == RED && pixel(HAL_WIDTH - 1, 40) == KIT_BLACK); /* a banner */
}
