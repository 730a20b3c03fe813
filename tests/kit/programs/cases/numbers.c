/* Angles, roots, easing, random streams, and what a Tiled map carries. */
#include "cases.h"

CASE(the_arctangent_undoes_the_sine_and_cosine) {
    for (int degrees = 0; degrees < 360; degrees++)
        CHECK_EQ(kit_atan2(kit_sin(degrees) * 4000, kit_cos(degrees) * 4000), degrees);
    CHECK(kit_atan2(0, 0) == 0 && kit_atan2(INT32_MIN, INT32_MIN) == 225);
    CHECK(kit_atan2(3, 4) == 37 && kit_atan2(-1, 1000) == 0);
}

CASE(roots_round_down) {
    for (uint32_t root = 1; root < 65536; root += 1 + root / 50)
        CHECK(kit_sqrt(root * root) == (int)root && kit_sqrt(root * root - 1) == (int)root - 1);
    CHECK_EQ(kit_sqrt(UINT32_MAX), 65535);
}

CASE(easings_start_and_end_on_their_marks) {
    static const int halfway[] = {500, 250, 750, 500, 1125, 1000};
    for (kit_easing easing = KIT_LINEAR; easing <= KIT_BOUNCE; easing++) {
        CHECK_EQ(kit_ease(easing, 7, -90, 0, 30), 7);
        CHECK_EQ(kit_ease(easing, 7, -90, 31, 30), -90);
        CHECK_EQ(kit_ease(easing, 0, 1000, 15, 30), halfway[easing]);
    }
}

CASE(a_stream_is_not_moved_by_another_and_follows_the_seed) {
    hal_random_seed(9);
    uint32_t first = hal_random(), level = hal_random_from(1), second = hal_random();
    hal_random_seed(9);
    CHECK(hal_random_from(2) != level && hal_random_from(0) == first);
    CHECK(hal_random() == second && hal_random_from(1) == level);
    hal_random_seed(10);
    CHECK(hal_random_from(1) != level);
}

CASE(a_tiled_maps_properties_and_classes_arrive) {
    const kit_marker *guard = kit_find_marker(&yard_map, "guard", NULL);
    CHECK_EQ(kit_property_value(yard_map.properties, "gravity", 0), 128);
    CHECK_EQ(kit_property_value(guard->properties, "lives", 0), 3);
    CHECK_EQ(kit_property_value(guard->properties, "tint", 0), RED);
    CHECK_EQ(kit_property_value(guard->properties, "post", 9), 1);
    CHECK_EQ(kit_property_value(guard->properties, "size.width", 0), 5);
    CHECK_EQ(kit_property_value(guard->properties, "absent", 9), 9);
    CHECK(!strcmp(kit_property_text(guard->properties, "class"), "enemy"));
    CHECK(!strcmp(kit_property_text(guard->properties, "says"), "\"Olé\""));
    CHECK(!strcmp(kit_property_text(kit_cell_properties(&yard_map, 0, 0), "class"), "lava"));
    CHECK(!kit_cell_properties(&yard_map, 1, 0));
}

CASE(animated_tiles_follow_the_scenes_time_and_leave_the_cells_alone) {
    static kit_object level = {.map = &yard_map};
    kit_add(&level);
    for (int frame = 2; frame < 30; frame++) {
        step(0);
        CHECK_EQ(pixel(0, 0), frame * 20 % 160 < 100 ? RED : GREEN);
    }
    CHECK_EQ(kit_cell(&yard_map, 0, 0), 1);
}
