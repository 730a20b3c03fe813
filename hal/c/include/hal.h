/* What a game sees of its handheld. The manual is docs/reference/hal.md.
 *
 * The HAL starts the chip and the board's parts, then calls `int main(void)`:
 *
 *     int main(void) {
 *         hal_display_set_picture(paint, NULL);
 *         for (;;) {
 *             hal_frame(1000000 / 60);
 *             update(hal_buttons_held());
 *             hal_display_draw(0, 0, HAL_WIDTH, HAL_HEIGHT, paint, NULL);
 *         }
 *     }
 *
 * A game replays exactly if its logic reads only its buttons, hal_random(), hal_frame_number()
 * and its save. Call these functions from core 0, outside interrupt handlers.
 */
#ifndef HAL_H
#define HAL_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Generated from the board's table. Defines HAL_BOARD_NAME, HAL_WIDTH, HAL_HEIGHT,
 * HAL_MONOCHROME and HAL_HAS_SPEAKER (0 or 1), and HAL_BUTTONS (the mask of those it has). */
#include "board.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __cplusplus
int main(void); /* which would otherwise get a C++ name */
#endif

/* Runs a function from RAM, where it never waits for the flash cache. */
#define HAL_IN_RAM __attribute__((section(".ramfunc"), noinline))

#define HAL_PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))

/* ---- Frames ---- */

/* Ends a frame and starts the next: sleeps until it is due, serves the link and samples the
 * buttons. Call it once before each update. Frames fall due period_us apart; 0 means at once.
 * Late frames start at once until the game has caught up, but time lost beyond 100 ms is dropped.
 * Returns false if this frame starts a whole period late. That may decide whether to draw,
 * never what the game does. */
bool hal_frame(uint32_t period_us);

/* The frame in progress: 0 until the second call of hal_frame(), then 1, 2... */
uint32_t hal_frame_number(void);

/* Names the current scene for the host. The text must stay valid. */
void hal_set_scene(const char *name);

/* ---- Display ---- */

/* RGB565 in the CPU's byte order, from three channels of 0..255. */
typedef uint16_t hal_color;
#define HAL_RGB(r, g, b) ((hal_color)((((r) & 0xF8) << 8) | (((g) & 0xFC) << 3) | ((b) >> 3)))

/* No strip has more pixels than this. */
#ifndef HAL_STRIP_PIXELS
#define HAL_STRIP_PIXELS (HAL_WIDTH * 16)
#endif

/* A part of the screen. Screen pixel (x + i, y + j) is pixels[j * width + i]. */
typedef struct {
    hal_color *pixels; /* 4-byte aligned; holds leftovers, so set every pixel */
    int x, y, width, height;
} hal_strip;

/* Fills a strip. It must not change the game's state or call the display functions. */
typedef void (*hal_painter)(const hal_strip *strip, void *context);

/* Redraws a rectangle, clipped to the screen. It is cut into strips, top to bottom, and each is
 * painted while the one before is sent. Returns with the last strip still on its way. A
 * monochrome screen lights the pixels that have a channel of 128 or more. */
void hal_display_draw(int x, int y, int width, int height, hal_painter paint, void *context);

/* Sets a rectangle to one colour. */
void hal_display_fill(int x, int y, int width, int height, hal_color color);

/* Sleeps until everything drawn has reached the panel. */
void hal_display_wait(void);

/* Gives the painter that can paint any part of the current picture. There is no frame buffer,
 * so the link calls it, from inside hal_frame(), for screenshots and picture checks. */
void hal_display_set_picture(hal_painter paint, void *context);

/* 0 is off and 255, the default, is brightest. */
void hal_display_backlight(uint8_t level);

/* ---- Buttons ---- */

/* Bits of a button mask. A board's further buttons follow from bit 8, as HAL_BUTTON_NAME. */
enum {
    HAL_UP = 1 << 0,
    HAL_DOWN = 1 << 1,
    HAL_LEFT = 1 << 2,
    HAL_RIGHT = 1 << 3,
    HAL_A = 1 << 4,
    HAL_B = 1 << 5,
    HAL_X = 1 << 6,
    HAL_Y = 1 << 7,
};

/* Debounced masks that change only in hal_frame(). A tap between two frames is held for one. */
uint32_t hal_buttons_held(void);
uint32_t hal_buttons_pressed(void);  /* went down this frame */
uint32_t hal_buttons_released(void); /* came up this frame */
uint32_t hal_buttons_repeated(void); /* pressed, or held and due to repeat */

/* A held button repeats delay_frames after its press, then every interval_frames (18 and 5). */
void hal_buttons_set_repeat(uint16_t delay_frames, uint16_t interval_frames);

/* ---- Audio: mixed in the background, and silent on a board with no speaker ---- */

#define HAL_VOICES 6

typedef enum { HAL_SQUARE, HAL_TRIANGLE, HAL_SAW, HAL_NOISE } hal_wave;

typedef struct {
    hal_wave wave;
    uint16_t hz;          /* for noise, how often the level changes */
    uint16_t end_hz;      /* the pitch slides to this; 0 keeps it steady */
    uint16_t duration_ms; /* 0 plays until stopped, with no slide or fade */
    uint8_t volume;       /* 0..255 */
    bool fade;            /* the volume falls evenly to nothing */
} hal_tone;

typedef struct {
    const int8_t *data; /* signed 8-bit mono; must stay valid while it plays */
    uint32_t count;
    uint16_t rate_hz;
} hal_sample;

/* Each replaces what that voice, 0..HAL_VOICES - 1, was playing. The struct is copied. */
void hal_audio_tone(int voice, const hal_tone *tone);
void hal_audio_sample(int voice, const hal_sample *sample, uint8_t volume, bool loop);
void hal_audio_stop(int voice);

/* Scales all voices: 0 is silent and 255 the default. */
void hal_audio_volume(uint8_t volume);

/* ---- Time: for measuring and pacing, not for game logic ---- */

uint64_t hal_time_us(void);
void hal_sleep_us(uint32_t duration_us);

/* ---- Random numbers: seeded from chip noise at power-on, or by a replay ---- */

uint32_t hal_random(void);
uint32_t hal_random_below(uint32_t limit); /* 0..limit - 1, or 0 if limit is 0 */
void hal_random_seed(uint32_t seed);

/* The seed starts this many sequences, of which none affects another. 0 is hal_random()'s. */
#define HAL_STREAMS 16
uint32_t hal_random_from(int stream);

/* ---- Saves: one record for each game, told apart by the game's name ---- */

#define HAL_SAVE_BYTES 2000

/* Replaces the save. If power fails meanwhile, the old save or the new one remains. `version`
 * is the game's own number for the layout of `data`. Takes about 1 ms, or 50 ms when a sector
 * must be erased. Returns false if it is larger than HAL_SAVE_BYTES or the flash failed. */
bool hal_save_write(uint16_t version, const void *data, size_t size);

/* Fills `data` if there is a save of exactly this version and size; else leaves it alone. */
bool hal_save_read(uint16_t version, void *data, size_t size);

/* ---- Text ---- */

/* Formats are printf's, floating point included. docs/reference/hal.md has the details. */

/* Queues one line for the serial port and adds the newline. It never waits: a line that does
 * not fit is dropped, and the count of dropped lines is logged later. */
void hal_log(const char *format, ...) HAL_PRINTF(1);

/* Like snprintf, but returns the length that was stored. */
size_t hal_format(char *text, size_t size, const char *format, ...) HAL_PRINTF(3);
size_t hal_vformat(char *text, size_t size, const char *format, va_list arguments);

/* ---- Leaving ---- */

/* Logs the message and stops with a fault, which the emulator reports as a crash. */
__attribute__((noreturn)) void hal_panic(const char *format, ...) HAL_PRINTF(1);

/* Reboots: into the menu if the PicoPad's loader started the game, else into the game.
 * Returning from main() does the same. */
__attribute__((noreturn)) void hal_exit(void);

/* ---- The part of <string.h> that every build has ---- */

void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *a, const void *b, size_t size);
size_t strlen(const char *text);
int strcmp(const char *a, const char *b);

#ifdef __cplusplus
}
#endif

#endif
