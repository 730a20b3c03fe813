/* The frame loop, scenes and the pause. */
#include "kit_internal.h"

/* A game that is always late still shows one frame in this many. */
enum { MAX_UNSENT_FRAMES = 4 };

static kit_game kit_settings;
static int period_us;
static const kit_scene *scene, *next_scene;
static bool restarting, paused;
static int scene_frames;

/* For the host: a game that holds its frame rate sends every frame. */
volatile uint32_t kit_frames_sent;

void kit_switch(const kit_scene *to) {
    if (!to)
        hal_panic("kit: the scene is NULL; give kit_run() a first_scene, and switch to a scene");
    next_scene = to;
}

void kit_restart(const kit_scene *to) {
    kit_switch(to);
    restarting = true;
}

const kit_scene *kit_current_scene(void) {
    return scene;
}

int kit_scene_frames(void) {
    return scene_frames;
}

void kit_pause(bool pause) {
    paused = pause;
}

bool kit_paused(void) {
    return paused;
}

static void enter_next_scene(void) {
    scene = next_scene;
    next_scene = NULL;
    if (restarting || !scene->keep_stage) {
        kit_objects_clear();
        kit_signals_clear();
        kit_particles_clear();
        kit_camera_clear();
    }
    if (restarting && kit_settings.state)
        memset(kit_settings.state, 0, kit_settings.state_size);
    kit_entry_clear();
    restarting = paused = false;
    scene_frames = 0;
    kit_scene_ms = 0;
    hal_set_scene(scene->name ? scene->name : "");
    if (scene->init)
        scene->init();
}

static void watch_pause_buttons(void) {
    uint32_t buttons = paused ? scene->pause_buttons | HAL_A : scene->pause_buttons;
    if ((paused || !kit_entry_active()) && kit_pressed(buttons)) {
        kit_input_take(buttons);
        paused = !paused;
    }
}

static void update_frame(void) {
    kit_objects_update();
    kit_particles_update();
    kit_entry_update();
    if (scene->update)
        scene->update();
    kit_input_end_update();
    scene_frames++;
    kit_scene_ms += (uint32_t)(period_us + 500) / 1000;
}

static void draw_frame(void) {
    kit_picture_begin(scene->background);
    kit_objects_draw();
    kit_particles_draw();
    kit_draw_layer(KIT_WORLD);
    if (scene->draw)
        scene->draw();
    kit_draw_unclip();
    kit_draw_layer(HIGHEST_LAYER);
    if (paused)
        kit_pause_draw();
    else
        kit_feedback_draw();
    kit_picture_end();
}

void kit_loop_start(const kit_game *game) {
    kit_settings = *game;
    period_us =
        1000000 / (kit_settings.frames_per_second > 0 ? kit_settings.frames_per_second : 30);
    kit_switch(kit_settings.first_scene);
    kit_redraw();
    hal_display_set_picture(kit_picture_paint, NULL);
}

void kit_loop_step(void) {
    /* The first init runs inside frame 0, after a replay has set the seed. */
    while (next_scene)
        enter_next_scene();

    kit_input_begin_frame();
    watch_pause_buttons();
    if (paused) {
        kit_input_end_update();
    } else {
        if (!kit_feedback_update())
            update_frame();
        while (next_scene)
            enter_next_scene();
        kit_tunes_update(period_us);
    }
    kit_camera_update();
    draw_frame();
}

/* A late frame skips only the sending, so nothing that a game can see depends on time. */
void kit_loop_frame(bool on_time) {
    static int unsent_frames;
    kit_loop_step();
    if (on_time || ++unsent_frames == MAX_UNSENT_FRAMES) {
        kit_dirty_send();
        kit_frames_sent++;
        unsent_frames = 0;
    }
}

void kit_run(const kit_game *game) {
    kit_loop_start(game);
    for (;;)
        kit_loop_frame(hal_frame((uint32_t)period_us));
}
