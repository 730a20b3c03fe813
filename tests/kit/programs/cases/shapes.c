/* Shapes, turned images, clipping, canvases and fonts, against plain models. */
#include "cases.h"

enum { SIDE = 24 };
static _Alignas(4) hal_color pixels[SIDE * SIDE];
static kit_canvas canvas = {pixels, SIDE, SIDE};

static void begin_blank(void) {
    kit_canvas_begin(&canvas);
    kit_draw_rect((kit_rect){0, 0, SIDE, SIDE}, KIT_BLACK, 0);
}

static bool inked(int x, int y) {
    return pixels[y * SIDE + x];
}

static kit_point random_point(int margin) {
    return (kit_point){kit_random(-margin, SIDE - 1 + margin),
                       kit_random(-margin, SIDE - 1 + margin)};
}

CASE(a_line_has_one_pixel_for_each_step_and_each_lies_within_half_a_pixel) {
    for (int round = 0; round < 300; round++) {
        kit_point a = random_point(0), b = random_point(0);
        begin_blank();
        kit_draw_line(a.x, a.y, b.x, b.y, RED, 0);
        kit_canvas_end();
        int steps = kit_max(kit_abs(b.x - a.x), kit_abs(b.y - a.y)), count = 0;
        for (int i = 0; i < SIDE * SIDE; i++) {
            int off = (i % SIDE - a.x) * (b.y - a.y) - (i / SIDE - a.y) * (b.x - a.x);
            count += pixels[i] != 0;
            CHECK(!pixels[i] || 2 * kit_abs(off) <= steps);
        }
        CHECK_EQ(count, steps + 1);
        CHECK(inked(a.x, a.y) && inked(b.x, b.y));
    }
}

CASE(a_line_from_far_away_crosses_where_it_should) {
    begin_blank();
    kit_draw_line(-1000000, -1000000, 1000000, 1000000, RED, 0);
    kit_canvas_end();
    CHECK(inked(0, 0) && inked(23, 23) && !inked(5, 6));
}

static bool in_disc(int x, int y, int radius) {
    return radius >= 0 && x * x + y * y <= radius * (radius + 1);
}

CASE(circles_and_rings_match_a_plain_model) {
    for (int round = 0; round < 100; round++) {
        kit_point at = random_point(5);
        int radius = kit_random(0, 14), edge = kit_random(0, 3);
        begin_blank();
        kit_draw_circle(at.x, at.y, radius, RED, edge ? KIT_OUTLINE | KIT_SCALE(edge) : 0);
        kit_canvas_end();
        for (int i = 0; i < SIDE * SIDE; i++) {
            int x = i % SIDE - at.x, y = i / SIDE - at.y;
            CHECK_EQ(pixels[i] != 0,
                     in_disc(x, y, radius) && !(edge && in_disc(x, y, radius - edge)));
        }
    }
}

/* By counting the edges at or to the left of the pixel's middle. */
static bool in_polygon(const kit_point *corners, int count, int x, int y) {
    bool inside = false;
    for (int i = 0; i < count; i++) {
        kit_point a = corners[i], b = corners[(i + 1) % count];
        int side = (2 * (x - a.x) + 1) * (b.y - a.y) - (2 * (y - a.y) + 1) * (b.x - a.x);
        inside ^= (a.y <= y) != (b.y <= y) && side * kit_sign(b.y - a.y) >= 0;
    }
    return inside;
}

CASE(polygons_match_a_plain_model_inside_any_clip) {
    for (int round = 0; round < 60; round++) {
        kit_point corners[6], at = random_point(0);
        int count = kit_random(3, 6);
        for (int i = 0; i < count; i++)
            corners[i] = random_point(6);
        kit_rect clip = {at.x - 12, at.y - 12, 22, 22};
        begin_blank();
        kit_draw_clip(clip);
        kit_draw_polygon(corners, count, RED, 0);
        kit_canvas_end();
        for (int i = 0; i < SIDE * SIDE; i++) {
            int x = i % SIDE, y = i / SIDE;
            CHECK_EQ(pixels[i] != 0,
                     kit_overlap(clip, (kit_rect){x, y, 1, 1}) && in_polygon(corners, count, x, y));
        }
    }
}

CASE(quarter_turns_and_whole_zooms_keep_every_pixel) {
    int width = odd_image.width, height = odd_image.height;
    for (int zoom = 1; zoom <= 2; zoom++) {
        for (int turns = 0; turns < 4; turns++) {
            begin_blank();
            kit_draw_turned(12, 12, &odd_image, 0, 90 * turns, zoom * KIT_PIXEL, 0);
            kit_canvas_end();
            for (int i = 0; i < width * height * zoom * zoom; i++) {
                int u = i % (width * zoom), v = i / (width * zoom);
                kit_point at = {u, v}, size = {width * zoom, height * zoom};
                for (int turn = 0; turn < turns; turn++) {
                    at = (kit_point){size.y - 1 - at.y, at.x};
                    size = (kit_point){size.y, size.x};
                }
                int index = odd_image.pixels[v / zoom * width + u / zoom];
                CHECK_EQ(pixels[(12 - size.y / 2 + at.y) * SIDE + 12 - size.x / 2 + at.x],
                         index ? odd_image.palette[index] : KIT_BLACK);
            }
        }
    }
}

static void canvas_draw(void) {
    kit_draw_clip((kit_rect){0, 0, 15, 100});
    kit_draw_canvas(10, 10, &canvas, KIT_SCALE(2));
}

CASE(a_canvas_keeps_its_pixels_and_shows_through_where_it_is_clear) {
    static const kit_scene scene = {.draw = canvas_draw, .background = BLUE};
    start(&scene, NULL, 0);
    kit_canvas_begin(&canvas);
    kit_draw_rect((kit_rect){0, 0, SIDE, SIDE}, KIT_CLEAR, 0);
    kit_draw_rect((kit_rect){1, 0, 9, 1}, RED, 0);
    kit_canvas_end();
    steps(2, 0);
    CHECK(pixel(11, 11) == BLUE && pixel(12, 11) == RED && pixel(12, 12) == BLUE);
    CHECK(pixel(14, 10) == RED && pixel(15, 10) == BLUE);
}

SCENARIO(open_canvas) {
    kit_canvas_begin(&canvas);
    step(0);
}

CASE(a_font_of_ones_own_draws_accents_and_has_its_own_widths) {
    kit_set_font(&tiny_font);
    CHECK_EQ(kit_text_size("ié", 0).x, 2 + 4);
    CHECK_EQ(kit_text_size("i\ni", KIT_SCALE(2)).y, 2 * (2 * 5 + 1));
    begin_blank();
    kit_draw_text(0, 0, RED, 0, "iéz");
    kit_canvas_end();
    static const char *const wanted[] = {"#...#.##.", "..###..#.", "#.##..#..", "#..##....",
                                         "......#.."};
    for (int i = 0; i < 9 * 5; i++)
        CHECK_EQ(inked(i % 9, i / 9), wanted[i / 9][i % 9] == '#');
}

static uint32_t shapes_seed;

static void shapes_draw(void) {
    hal_random_seed(shapes_seed / 3);
    for (int i = 0; i < 24; i++) {
        int drift = i % 5 == (int)shapes_seed % 5 ? (int)shapes_seed % 7 : 0;
        kit_point at = {kit_random(0, HAL_WIDTH), kit_random(0, HAL_HEIGHT)};
        kit_point corners[] = {at, {at.x + 40, at.y + 9}, {at.x + 10 + drift, at.y + 30}};
        hal_color color = (hal_color)hal_random();
        kit_style style = (hal_random() & (KIT_OUTLINE | KIT_TRANSLUCENT)) | KIT_SCALE(1 + i % 3);
        kit_set_font(i % 2 ? &tiny_font : NULL);
        if (i == 12)
            kit_draw_clip((kit_rect){20 + drift, 20, 200, 150});
        if (i % 6 == 0)
            kit_draw_line(at.x, at.y + drift, at.x + 50, at.y + 9 - drift, color, style);
        else if (i % 6 == 1)
            kit_draw_circle(at.x, at.y, 9 + drift, color, style);
        else if (i % 6 == 2)
            kit_draw_polygon(corners, 3, color, style);
        else if (i % 6 == 3)
            kit_draw_turned(at.x, at.y, &odd_image, 0, 45 + drift, 400, style);
        else if (i % 6 == 4)
            kit_draw_canvas(at.x, at.y, &canvas, style);
        else
            kit_draw_text(at.x, at.y, color, style, drift % 2 ? "ié?" : "i?é");
    }
}

SCENARIO(random_shapes) {
    static const kit_scene scene = {.draw = shapes_draw};
    start(&scene, NULL, 0);
    for (;; shapes_seed++) {
        kit_canvas_begin(&canvas);
        kit_draw_circle((int)shapes_seed % SIDE, 9, 3, (hal_color)(shapes_seed * 999), 0);
        kit_canvas_end();
        step(0);
        kit_dirty_send();
        show();
        kit_redraw();
        kit_dirty_send();
        show();
    }
}
