/* The objects that are on the stage. */
#include "kit_internal.h"

/* The list is the kit's, not threaded through the objects, so a game may overwrite one whole. */
static kit_object *objects[MAX_OBJECTS];
static int count;

kit_object *kit_add(kit_object *object) {
    for (int i = 0; i < count; i++) {
        if (objects[i] == object)
            return object;
    }
    if (!object)
        return NULL;
    if (count == MAX_OBJECTS)
        hal_panic("kit: over %d objects are on the stage; remove those that are done", MAX_OBJECTS);
    return objects[count++] = object;
}

void kit_objects_forget(const void *start, size_t size) {
    kit_signals_forget(start, size);
    kit_camera_forget(start, size);
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (!points_into(objects[i], start, size))
            objects[kept++] = objects[i];
    }
    count = kept;
    for (int i = 0; i < count; i++) {
        if (points_into(objects[i]->parent, start, size)) {
            kit_remove(objects[i]);
            i = -1; /* that may have taken any others with it */
        }
    }
}

void kit_remove(kit_object *object) {
    if (object && !kit_pool_release(object))
        kit_objects_forget(object, sizeof *object);
}

void kit_objects_clear(void) {
    while (count)
        kit_remove(objects[--count]);
}

void kit_objects_update(void) {
    for (int i = 0; i < count; i++)
        kit_object_update(objects[i]);
}

void kit_objects_draw(void) {
    for (int i = 0; i < count; i++)
        kit_object_draw(objects[i]);
}
