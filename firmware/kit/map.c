/* Reading and writing a map's cells. */
#include "kit_internal.h"

enum { RAM_START = 0x20000000 };

kit_map kit_map_copy(const kit_map *map, uint8_t *cells, size_t size) {
    size_t needed = (size_t)map->columns * map->rows;
    if (size < needed)
        hal_panic("kit: the map has %zu cells, but kit_map_copy() was given room for %zu", needed,
                  size);
    kit_map copy = *map;
    copy.cells = memmove(cells, map->cells, needed);
    return copy;
}

static bool has_cell(const kit_map *map, int column, int row) {
    return column >= 0 && column < map->columns && row >= 0 && row < map->rows;
}

int kit_cell(const kit_map *map, int column, int row) {
    return has_cell(map, column, row) ? map->cells[row * map->columns + column] : 0;
}

int kit_cell_flags(const kit_map *map, int column, int row) {
    int value = kit_cell(map, column, row);
    return value && map->flags && value <= map->tiles->frames ? map->flags[value] : 0;
}

void kit_set_cell(kit_map *map, int column, int row, int value) {
    if ((uintptr_t)map->cells < RAM_START)
        hal_panic("kit: this map's cells are in flash; write to a kit_map_copy() of it");
    if (has_cell(map, column, row))
        ((uint8_t *)map->cells)[row * map->columns + column] = (uint8_t)value;
}

kit_rect kit_cell_area(const kit_object *level, int column, int row) {
    const kit_map *map = level->map;
    if (!map)
        hal_panic("kit: the level is an object with no map; set its .map");
    int width = map->tiles->width * style_scale(level->style);
    int height = map->tiles->height * style_scale(level->style);
    kit_point at = kit_position(level);
    int left = style_left(level->style, at.x, map->columns * width);
    return (kit_rect){left + column * width, at.y + row * height, width, height};
}

kit_point kit_cell_at(const kit_object *level, kit_point point) {
    kit_rect first = kit_cell_area(level, 0, 0);
    return (kit_point){floor_div(point.x - first.x, first.width),
                       floor_div(point.y - first.y, first.height)};
}

const kit_marker *kit_find_marker(const kit_map *map, const char *name, const kit_marker *after) {
    for (int i = after ? (int)(after - map->markers) + 1 : 0; i < map->marker_count; i++) {
        if (strcmp(map->markers[i].name, name) == 0)
            return &map->markers[i];
    }
    return NULL;
}

const kit_property *kit_cell_properties(const kit_map *map, int column, int row) {
    int value = kit_cell(map, column, row);
    return map->tile_properties && value <= map->tiles->frames ? map->tile_properties[value] : NULL;
}

static const kit_property *find_property(const kit_property *property, const char *name) {
    while (property && property->name && strcmp(property->name, name))
        property++;
    return property && property->name ? property : NULL;
}

int kit_property_value(const kit_property *properties, const char *name, int otherwise) {
    const kit_property *found = find_property(properties, name);
    return found ? found->value : otherwise;
}

const char *kit_property_text(const kit_property *properties, const char *name) {
    const kit_property *found = find_property(properties, name);
    return found ? found->text : "";
}
