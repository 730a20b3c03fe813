/* The loop and scenes, buttons, the camera, feedback, sound and numbers. */
#include "binding.h"

/* ---- The C kit's loop runs one scene, which stands for whichever is in play ---- */

static kit_scene stand_in;
static py_value enter, scene, update, draw;

static void read_scene(void) {
    py_fields fields;
    py_read(scene, &fields);
    stand_in.background = (hal_color)py_number(fields.background);
    stand_in.pause_buttons = (uint32_t)py_number(fields.pause_buttons);
    stage_aim_camera();
}

static void scene_init(void) {
    const py_value *entered = py_tuple_of(py_call(enter, 0, 0, NULL), 3, "")->items;
    scene = entered[0];
    update = entered[1];
    draw = entered[2];
    read_scene();
}

static void scene_update(void) {
    if (py_given(update))
        py_call(update, 0, 0, NULL);
    read_scene();
}

static void scene_draw(void) {
    if (py_given(draw))
        py_call(draw, 0, 0, NULL);
}

void hal_set_scene(const char *name) {
    (void)name; /* Python tells the agent */
}

/* begin(enter, frames_per_second, seed) */
CALL(begin) {
    enter = args[0];
    stand_in = (kit_scene){.init = scene_init, .update = scene_update, .draw = scene_draw};
    hal_random_seed(*(const uint32_t *)py_bytes(args[2], 4, "").data);
    kit_loop_start(&(kit_game){&stand_in, .frames_per_second = NUMBER(1)});
    return PY_NONE;
}

CALL(switch) {
    stand_in.keep_stage = NUMBER(0);
    kit_switch(&stand_in);
    return PY_NONE;
}

ACTION(pause, kit_pause(NUMBER(0)))
QUERY(paused, py_bool, kit_paused())
QUERY(scene_frames, py_int, kit_scene_frames())

QUERY(held, py_bool, kit_held((uint32_t)NUMBER(0)))
QUERY(pressed, py_bool, kit_pressed((uint32_t)NUMBER(0)))
QUERY(released, py_bool, kit_released((uint32_t)NUMBER(0)))
QUERY(repeated, py_bool, kit_repeated((uint32_t)NUMBER(0)))
QUERY(direction_x, py_int, kit_direction().x)
QUERY(direction_y, py_int, kit_direction().y)
ACTION(set_repeat, hal_buttons_set_repeat((uint16_t)NUMBER(0), (uint16_t)NUMBER(1)))

ACTION(move_to, kit_camera_move(NUMBER(0), NUMBER(1)))
ACTION(parallax, kit_camera_parallax(NUMBER(0), NUMBER(1)))
QUERY(camera_x, py_int, kit_camera_position().x)
QUERY(camera_y, py_int, kit_camera_position().y)

ACTION(flash, kit_flash((hal_color)NUMBER(0), NUMBER(1)))
ACTION(shake, kit_shake(NUMBER(0), NUMBER(1)))
ACTION(hit_stop, kit_hit_stop(NUMBER(0)))
ACTION(particles, kit_particles(&(kit_burst){NUMBER(0), NUMBER(1), (hal_color)NUMBER(2), NUMBER(3),
                                             NUMBER(4), NUMBER(5), NUMBER(6), NUMBER(7)}))

static hal_wave wave_of(py_value wave) {
    return (hal_wave)kit_clamp(py_number(wave), HAL_SQUARE, HAL_NOISE);
}

/* tone(hz, duration_ms, end_hz, wave, volume, fade) */
ACTION(tone, kit_play_tone(&(hal_tone){wave_of(args[3]), (uint16_t)NUMBER(0), (uint16_t)NUMBER(2),
                                       (uint16_t)NUMBER(1), (uint8_t)NUMBER(4), NUMBER(5)}))

/* A voice's pointer is to the start of the bytes, so the collector keeps them while they play. */
CALL(sample) {
    py_buffer samples = py_bytes(args[0], 0, "a sound's data");
    kit_play_sample(&(hal_sample){samples.data, samples.size, (uint16_t)NUMBER(1)});
    return PY_NONE;
}

/* play_tune(notes, track, step_ms, wave, volume, loop) */
ACTION(play_tune,
       kit_play_tune(NUMBER(1), &(kit_tune){py_given(args[0]) ? py_text(args[0]) : NULL, NUMBER(2),
                                            wave_of(args[3]), (uint8_t)NUMBER(4), NUMBER(5)}))
QUERY(tune_playing, py_bool, kit_tune_playing(NUMBER(0)))
ACTION(set_volume, hal_audio_volume((uint8_t)kit_clamp(NUMBER(0), 0, UINT8_MAX)))

QUERY(sin, py_int, kit_sin(NUMBER(0)))
QUERY(cos, py_int, kit_cos(NUMBER(0)))
QUERY(atan2, py_int, kit_atan2(NUMBER(0), NUMBER(1)))
QUERY(sqrt, py_int, kit_sqrt((uint32_t)kit_max(NUMBER(0), 0)))
QUERY(ease, py_int, kit_ease((kit_easing)NUMBER(4), NUMBER(0), NUMBER(1), NUMBER(2), NUMBER(3)))
QUERY(random, py_int, kit_random_from(NUMBER(2), NUMBER(0), NUMBER(1)))
