/* The types that `hwgame build` turns a game's pictures and maps into. Sounds are hal_sample. */
#ifndef KIT_ASSETS_H
#define KIT_ASSETS_H

#include "hal.h"

/* A sprite, an animation or a tile set. */
typedef struct {
    const uint8_t *pixels;    /* frame after frame, row after row; 0 is transparent */
    const hal_color *palette; /* indexed by pixel, so entry 0 is unused */
    uint16_t width, height;   /* of one frame */
    uint16_t frames;
} kit_image;

/* A glyph's rows follow each other at `offset`, in whole bytes with the leftmost pixel on top. */
typedef struct {
    uint32_t code, offset;
    int8_t left; /* from the pen to its first column */
    uint8_t width, advance;
} kit_glyph;

typedef struct {
    const kit_glyph *glyphs; /* in order of Unicode code point */
    const uint8_t *rows;
    uint16_t count, height;
} kit_font;

/* A custom property from Tiled. A list of them ends with a NULL name, and may itself be NULL. */
typedef struct {
    const char *name, *text;
    int value;
} kit_property;

/* Cells of value `cell` show as `shown` until this far into its loop. A list ends with cell 0. */
typedef struct {
    uint8_t cell, shown;
    uint32_t end_ms, loop_ms;
} kit_tile_step;

/* What a tile does to a moving object. The other six bits are the game's own. */
enum { KIT_SOLID = 1 << 0, KIT_ONE_WAY = 1 << 1 };

/* A named place on a map, such as a spawn point. In pixels, from its top left corner. */
typedef struct {
    const char *name;
    int16_t x, y, width, height;
    const kit_property *properties;
} kit_marker;

/* A grid of tiles. Cell value 0 is empty, and n shows frame n - 1 of `tiles`. */
typedef struct {
    const kit_image *tiles;
    const uint8_t *cells; /* row after row */
    uint16_t columns, rows;
    const uint8_t *flags; /* indexed by cell value, tiles->frames + 1 of them; or NULL */
    const kit_marker *markers;
    uint16_t marker_count;
    const kit_property *properties;             /* of the map and its layer */
    const kit_property *const *tile_properties; /* indexed as `flags` is; or NULL */
    const kit_tile_step *animation;             /* or NULL */
} kit_map;

#endif
