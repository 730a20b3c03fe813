/* The game kit: everything a game needs above the HAL, with no heap. The manual is
 * docs/reference/kit.md.
 *
 * Positions are whole pixels with y downwards, speeds are 256ths of a pixel a frame, and times are
 * frames. A zeroed struct is always a valid start. Structs may gain fields, so fill them by name.
 */
#ifndef KIT_H
#define KIT_H

#include "hal.h"
#include "kit_assets.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Basics ---- */

#define KIT_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* A speed of one pixel a frame. */
#define KIT_PIXEL 256

#define KIT_BLACK HAL_RGB(0, 0, 0)
#define KIT_WHITE HAL_RGB(255, 255, 255)

typedef struct {
    int x, y;
} kit_point;

typedef struct {
    int x, y, width, height;
} kit_rect;

static inline int kit_min(int a, int b) {
    return a < b ? a : b;
}

static inline int kit_max(int a, int b) {
    return a > b ? a : b;
}

static inline int kit_abs(int value) {
    return value < 0 ? -value : value;
}

static inline int kit_sign(int value) {
    return (value > 0) - (value < 0);
}

static inline int kit_clamp(int value, int low, int high) {
    return kit_max(low, kit_min(value, high));
}

/* -KIT_PIXEL..KIT_PIXEL, for any angle. */
int kit_sin(int degrees);
int kit_cos(int degrees);

/* The angle of a vector in degrees, 0 to 359, clockwise on the screen from the right. */
int kit_atan2(int y, int x);

/* Rounded down. For a number in 256ths, take kit_sqrt(value << 8). */
int kit_sqrt(uint32_t value);

typedef enum {
    KIT_LINEAR,
    KIT_EASE_IN,
    KIT_EASE_OUT,
    KIT_EASE_IN_OUT,
    KIT_OVERSHOOT,
    KIT_BOUNCE
} kit_easing;

/* Goes from `from` to `to` as `frame` goes from 0 to `frames`, and stays there. */
int kit_ease(kit_easing easing, int from, int to, int frame, int frames);

/* From low to high, both included. It draws on hal_random(), so it replays. */
int kit_random(int low, int high);

/* The same from one of HAL_STREAMS sequences, of which none affects another. 0 is kit_random's. */
int kit_random_from(int stream, int low, int high);

/* ---- The loop and scenes ---- */

typedef struct {
    const char *name;     /* the host sees this */
    void (*init)(void);   /* on entering. All three functions are optional. */
    void (*update)(void); /* once a frame, except in a pause or a hit-stop */
    void (*draw)(void);   /* once a frame; the only place for kit_draw_*() */
    hal_color background;
    uint32_t pause_buttons; /* any of these pauses and resumes */
    bool keep_stage;        /* entering keeps objects, listeners, particles and the camera */
} kit_scene;

typedef struct {
    const kit_scene *first_scene;
    void *state; /* the struct that kit_restart() zeroes */
    size_t state_size;
    int frames_per_second; /* 0 means 30 */
} kit_game;

__attribute__((noreturn)) void kit_run(const kit_game *game);

/* Both take effect when the update in progress returns. */
void kit_switch(const kit_scene *scene);  /* clears the stage, and keeps the state */
void kit_restart(const kit_scene *scene); /* clears the stage, and zeroes the state */

const kit_scene *kit_current_scene(void);

/* The updates that this scene has finished. */
int kit_scene_frames(void);

/* A pause stops updates, objects, effects and tunes. Drawing goes on, under a notice. A resumes. */
void kit_pause(bool paused);
bool kit_paused(void);

/* ---- Input: true if any button of the mask is, and the kit has not taken it ---- */

bool kit_held(uint32_t buttons);
bool kit_pressed(uint32_t buttons); /* a press during a hit-stop arrives after it */
bool kit_released(uint32_t buttons);
bool kit_repeated(uint32_t buttons);

/* The D-pad as held: -1, 0 or 1 on each axis. */
kit_point kit_direction(void);

/* ---- Drawing ---- */

/* Layers run from -4 to 7, back to front. From KIT_HUD up they ignore the camera. */
enum { KIT_BACK = -2, KIT_WORLD = 0, KIT_FRONT = 2, KIT_HUD = 4, KIT_OVERLAY = 6 };

/* Any of the following joined with |, or 0. */
typedef uint32_t kit_style;
enum {
    KIT_FLIP_X = 1 << 0,      /* images */
    KIT_FLIP_Y = 1 << 1,      /* images */
    KIT_WRAP_X = 1 << 2,      /* images and maps repeat across the screen */
    KIT_WRAP_Y = 1 << 3,      /* and down it */
    KIT_CENTER = 1 << 4,      /* x is the middle, not the left edge */
    KIT_RIGHT = 1 << 5,       /* x is the right edge */
    KIT_SMALL = 1 << 6,       /* text in the 3x5 font, not the 5x7 */
    KIT_SHADOW = 1 << 7,      /* text over a black copy */
    KIT_OUTLINE = 1 << 8,     /* only a shape's border, as thick as its scale */
    KIT_TRANSLUCENT = 1 << 9, /* a shape mixes half and half with what is behind */
};

/* From 1 to 15 times the size. */
#define KIT_SCALE(factor) ((kit_style)(factor) << 12)

/* An image or map in one colour. */
#define KIT_TINT(color) ((kit_style)(color) << 16 | (kit_style)1 << 11)

/* Text with no KIT_SCALE suits the screen, and takes this much room for each character. */
#define KIT_TEXT_SCALE (HAL_HEIGHT >= 200 ? 2 : 1)
#define KIT_CHAR_WIDTH (HAL_HEIGHT < 64 ? 4 : 6 * KIT_TEXT_SCALE)
#define KIT_LINE_HEIGHT (HAL_HEIGHT < 64 ? 6 : 9 * KIT_TEXT_SCALE)

/* A scene's draw lists all that it wants seen, every frame. The kit sends only what differs from
 * the frame before. Text and cells are copied; pixels and palettes must stay valid. */
void kit_draw_layer(int layer); /* for the calls that follow; each draw starts on KIT_WORLD */
void kit_draw_rect(kit_rect area, hal_color color, kit_style style);
void kit_draw_image(int x, int y, const kit_image *image, int frame, kit_style style);
void kit_draw_map(int x, int y, const kit_map *map, kit_style style);

void kit_draw_line(int x1, int y1, int x2, int y2, hal_color color, kit_style style);
void kit_draw_circle(int x, int y, int radius, hal_color color, kit_style style);

#define KIT_MAX_CORNERS 32
void kit_draw_polygon(const kit_point *corners, int count, hal_color color, kit_style style);

/* With its middle at x, y, turned clockwise, and `zoom` 256ths of its size. */
void kit_draw_turned(int x, int y, const kit_image *image, int frame, int degrees, int zoom,
                     kit_style style);

/* The calls that follow show only inside this area of the current layer. */
void kit_draw_clip(kit_rect area);
void kit_draw_unclip(void);

/* Pixels that stay as they are drawn. Those of colour KIT_CLEAR are not shown. */
typedef struct {
    hal_color *pixels; /* row after row */
    uint16_t width, height;
    uint16_t internal;
} kit_canvas;
#define KIT_CLEAR HAL_RGB(255, 0, 255)

/* Between these two, at any time, kit_draw_*() paints on the canvas, and ignores the camera. */
void kit_canvas_begin(kit_canvas *canvas);
void kit_canvas_end(void);
void kit_draw_canvas(int x, int y, const kit_canvas *canvas, kit_style style);

/* For all text from now on, at a scale of 1 unless its style has another. NULL is the kit's. */
void kit_set_font(const kit_font *font);

/* Formats as hal_format() does, up to 255 bytes of UTF-8. A \n starts a new line. */
void kit_draw_text(int x, int y, hal_color color, kit_style style, const char *format, ...)
    HAL_PRINTF(5);

/* The width and height that a text takes. */
kit_point kit_text_size(const char *text, kit_style style);

/* Turns spaces into \n so that lines fit `columns` if their words do. Returns how many lines. */
int kit_wrap_text(char *text, int columns);

/* Sends the whole screen this frame. Needed only after changing pixels or a palette in place. */
void kit_redraw(void);

/* ---- Objects: what stays on the stage, and is drawn without being asked ---- */

typedef struct {
    uint16_t first, count; /* frames of the image */
    uint16_t step_frames;  /* how long each shows */
    bool once;             /* stops on the last, and does not loop */
} kit_animation;

typedef struct kit_object {
    int x, y;                  /* from the parent's position */
    struct kit_object *parent; /* it moves, hides and goes with this one */
    int layer;                 /* added to the parent's */
    bool hidden;

    /* It shows the first of these that is set. */
    const kit_image *image;
    const kit_map *map;
    const char *text;
    int width, height; /* a rectangle */

    int frame;       /* of the image */
    hal_color color; /* of the text or rectangle */
    kit_style style;
    int degrees, zoom;    /* turn and size an image about its middle; a zoom of 0 means 256 */
    const kit_font *font; /* of the text; NULL means the one that is set */

    int vx, vy;        /* for kit_move() */
    kit_rect hitbox;   /* from x and y; all that it shows if this is empty */
    bool on_ground;    /* set by kit_move() */
    bool drop_through; /* one-way platforms do not hold it */

    /* These count down by themselves. */
    int mercy_frames; /* it blinks, and kit_hurt() refuses */
    int flash_frames; /* its image is white */

    struct {
        const kit_animation *animation;
        int animation_age;
        int16_t fraction_x, fraction_y;
    } internal;
} kit_object;

/* Puts an object on the stage, in front of the others of its layer, and returns it. The kit keeps
 * the pointer, so the object belongs in the state or a pool. Adding it again does nothing. */
kit_object *kit_add(kit_object *object);

/* Takes it off, with its children and its listeners. If it is a pool's item, or the first member
 * of one, the item is freed. */
void kit_remove(kit_object *object);

/* Starts an animation, unless it is the one playing. NULL stops. It must stay valid. */
void kit_animate(kit_object *object, const kit_animation *animation);
bool kit_animation_done(const kit_object *object);

/* In the world, with parents counted. */
kit_point kit_position(const kit_object *object);
kit_rect kit_hitbox(const kit_object *object);
kit_point kit_middle(const kit_object *object); /* of the hitbox */

/* ---- Pools ---- */

/* A type: `KIT_POOL(bullet, 20) bullets;`. Zeroed, it is empty. */
#define KIT_POOL(type, capacity)                                                                   \
    struct {                                                                                       \
        type items[capacity];                                                                      \
        bool used[capacity];                                                                       \
    }

/* A zeroed item, or NULL if the pool is full. */
#define KIT_SPAWN(pool)                                                                            \
    ((__typeof__(&(pool).items[0]))kit_internal_spawn((pool).items, sizeof((pool).items[0]),       \
                                                      (pool).used, KIT_COUNT((pool).used)))

/* Loops with `item` pointing at each item in use. The body may free and spawn. */
#define KIT_EACH(item, pool)                                                                       \
    for (__typeof__(&(pool).items[0]) item = (pool).items;                                         \
         item < (pool).items + KIT_COUNT((pool).items); item++)                                    \
        if (!(pool).used[item - (pool).items]) {                                                   \
        } else

/* How many items are in use. */
#define KIT_USED(pool) kit_internal_used((pool).used, KIT_COUNT((pool).used))

/* Frees an item, with the objects, signals and listeners in it. NULL or a free item is ignored. */
void kit_free(void *item);

void *kit_internal_spawn(void *items, size_t item_size, bool *used, int capacity);
int kit_internal_used(const bool *used, int capacity);

/* ---- Maps ---- */

/* A copy that can be written, whose cells are in `cells`. */
kit_map kit_map_copy(const kit_map *map, uint8_t *cells, size_t size);

/* Outside the map, cells read as 0 and writes are ignored. */
int kit_cell(const kit_map *map, int column, int row);
int kit_cell_flags(const kit_map *map, int column, int row);
void kit_set_cell(kit_map *map, int column, int row, int value);

/* The column (x) and row (y) at a point of the world, for an object that shows a map. */
kit_point kit_cell_at(const kit_object *level, kit_point point);
kit_rect kit_cell_area(const kit_object *level, int column, int row);

/* The first marker of this name that follows `after`, which may be NULL. NULL if there is none. */
const kit_marker *kit_find_marker(const kit_map *map, const char *name, const kit_marker *after);

/* For a map's or a marker's `properties`, or a cell's. A class is the property "class". */
const kit_property *kit_cell_properties(const kit_map *map, int column, int row);
int kit_property_value(const kit_property *properties, const char *name, int otherwise);
const char *kit_property_text(const kit_property *properties, const char *name); /* or "" */

/* ---- Movement and collision ---- */

typedef struct {
    int speed;       /* what the object had on this axis when it was stopped; 0 if it was not */
    int column, row; /* the cell that stopped it */
} kit_contact;

typedef struct {
    kit_contact x, y;
} kit_hit;

/* Moves by vx and then by vy, a pixel at a time. The cells of `level`, an object that shows a map
 * or NULL, stop its hitbox and zero that speed. */
kit_hit kit_move(kit_object *object, const kit_object *level);

bool kit_overlap(kit_rect a, kit_rect b);
bool kit_touching(const kit_object *a, const kit_object *b);           /* their hitboxes overlap */
bool kit_near(const kit_object *a, const kit_object *b, int distance); /* between their middles */

/* False during mercy frames. Otherwise it starts them and returns true. */
bool kit_hurt(kit_object *object, int mercy_frames);

/* ---- Camera ---- */

/* Keeps an object within the slack of the screen's middle. NULL stops following. */
void kit_camera_follow(const kit_object *target, int slack_x, int slack_y);

/* Keeps the view inside an area, or centred on one smaller than the screen. Empty lifts it. */
void kit_camera_limit(kit_rect area);

/* The point of the world at the screen's top left corner. */
void kit_camera_move(int x, int y);
kit_point kit_camera_position(void);

/* Makes a layer below KIT_HUD scroll and shake by a share of the camera's motion, at first 100. */
void kit_camera_parallax(int layer, int percent);

/* ---- Feedback: none of it draws on hal_random() ---- */

void kit_flash(hal_color color, int frames); /* tints the whole screen */
void kit_shake(int pixels, int frames);      /* the layers below KIT_HUD, dying away */
void kit_hit_stop(int frames);               /* holds back updates */

typedef struct {
    int x, y;
    hal_color color;
    int count;   /* 0 means 8 */
    int speed;   /* the fastest; 0 means 2 pixels a frame */
    int gravity; /* added to the speed downwards each frame */
    int frames;  /* the longest life; 0 means 20 */
    int size;    /* in pixels; 0 means 2 */
} kit_burst;

/* Throws particles on KIT_FRONT. There are 64, and new ones replace the oldest. */
void kit_particles(const kit_burst *burst);

/* ---- Sound ---- */

extern const hal_tone kit_tone_blip, kit_tone_confirm, kit_tone_coin, kit_tone_jump, kit_tone_shot,
    kit_tone_hurt, kit_tone_explosion;

/* Effects take turns on three voices. */
void kit_play_tone(const hal_tone *tone);
void kit_play_sample(const hal_sample *sample);

#define KIT_TRACKS 3

typedef struct {
    const char
        *notes;  /* a step each: C4 F#5 Bb3, - holds the note, . rests. Bars (|) are ignored */
    int step_ms; /* 0 means 125 */
    hal_wave wave;
    uint8_t volume; /* 0 means 128 */
    bool loop;
} kit_tune;

/* Replaces what the track was playing; NULL stops it. Only the notes must stay valid. */
void kit_play_tune(int track, const kit_tune *tune);
bool kit_tune_playing(int track);

/* ---- Score chain and difficulty ramp ---- */

typedef struct {
    int window_frames;  /* the chain breaks this long after a link; 0 means never */
    int links_per_step; /* links that raise the multiplier by one; 0 means 1 */
    int max_multiplier; /* 0 means no limit */
    int score, links, frames_left;
} kit_chain;

/* Scores points times the multiplier, adds a link, and returns what was scored. */
int kit_chain_score(kit_chain *chain, int points);
int kit_chain_multiplier(const kit_chain *chain);
void kit_chain_break(kit_chain *chain);
void kit_chain_update(kit_chain *chain); /* once a frame, if it has a window */

/* A sawtooth: it climbs through each period, then falls back to a little above the last start. */
typedef struct {
    int start;
    int period; /* in the unit of `time`: frames, levels, kills... */
    int rise;   /* over one period; negative for a value that shrinks */
    int gain;   /* from the start of one period to the next */
    int limit;  /* the peaks stop here, and the teeth go on; 0 means no limit */
} kit_ramp;

int kit_ramp_at(const kit_ramp *ramp, int time);

/* ---- Signals ---- */

/* Known by its address. */
typedef struct {
    char internal;
} kit_signal;

typedef void (*kit_listener)(void *owner, int value);

/* `owner` may be NULL. The listener goes when its owner or its signal is removed or freed.
 * Connecting again does nothing. Returns false if all 64 connections are in use. */
bool kit_connect(kit_signal *signal, kit_listener listener, void *owner);
void kit_disconnect(kit_signal *signal, kit_listener listener, void *owner);

/* Calls listeners in the order connected. They may connect, disconnect, free and emit. */
void kit_emit(kit_signal *signal, int value);
bool kit_has_listeners(const kit_signal *signal);

/* ---- Menus, buttons and text entry ---- */

typedef struct {
    hal_color text, dim, accent, panel;
} kit_colors;

/* The colours of everything below, and of the pause notice. Games may change them. */
extern kit_colors kit_theme;

void kit_draw_panel(kit_rect area);

typedef struct {
    const char *const *items;
    int count;
    int selected;
} kit_menu;

/* Up and down select. Returns the item chosen with A this frame, or -1. */
int kit_menu_update(kit_menu *menu);

/* Centred on x. It scrolls if the screen below y is too short. */
void kit_draw_menu(int x, int y, const kit_menu *menu);

typedef struct {
    const char *label;
    kit_rect area;
    bool disabled;
} kit_button;

/* The D-pad moves the focus to the nearest button that way. Returns the one pressed, or -1. */
int kit_buttons_update(const kit_button *buttons, int count, int *focus);
void kit_draw_buttons(const kit_button *buttons, int count, int focus);

/* Edits `text`, which holds length + 1 bytes. Up and down change a character, left, right and B
 * move, and A moves on or, on the last, finishes. Until then the game sees no buttons.
 * A NULL alphabet means A to Z, 0 to 9 and space. */
void kit_entry_start(char *text, int length, const char *alphabet);
bool kit_entry_active(void);
bool kit_entry_finished(void);     /* true for one update */
void kit_draw_entry(int x, int y); /* centred on x; nothing unless it is active */

#ifdef __cplusplus
}
#endif

#endif
