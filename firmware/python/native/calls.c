/* Native functions as Python objects. A call needs no Python frame, and so no heap. */
#include "binding.h"

enum { MAX_FUNCTIONS = 80, MAX_PARAMETERS = 224, MOST_PARAMETERS = 10 };

typedef struct {
    const py_type *type;
    const call_entry *entry;
    const py_entry *parameters; /* names and defaults */
    size_t count;
} bound_call;

extern const call_entry calls_start[], calls_end[];

size_t call_count, call_keywords;
static py_type function_type;

static py_value dispatch(py_value self, size_t count, size_t keywords, const py_value *given) {
    const bound_call *call = (const bound_call *)self;
    const char *name = call->entry->name;
    if (!call->count) {
        call_count = count;
        call_keywords = keywords;
        return call->entry->run(given);
    }
    if (count > call->count)
        py_raise(TYPE_ERROR, "%s() takes at most %zu arguments", name, call->count);
    py_value args[MOST_PARAMETERS];
    for (size_t i = 0; i < call->count; i++)
        args[i] = i < count ? given[i] : call->parameters[i].value;
    for (const py_value *pair = given + count; keywords--; pair += 2) {
        size_t i = count;
        while (i < call->count && call->parameters[i].key != pair[0])
            i++;
        if (i == call->count)
            py_raise(TYPE_ERROR, "%s() has no use for the argument %s", name, py_text(pair[0]));
        args[i] = pair[1];
    }
    for (size_t i = count; i < call->count; i++) {
        if (args[i] == py.missing)
            py_raise(TYPE_ERROR, "%s() needs the argument %s", name,
                     py_text(call->parameters[i].key));
    }
    return call->entry->run(args);
}

static py_value new_function(const char *name, const py_value *pairs, size_t count) {
    static bound_call functions[MAX_FUNCTIONS];
    static py_entry parameters[MAX_PARAMETERS];
    static size_t function_count, parameter_count;
    const call_entry *entry = calls_start;
    while (entry < calls_end && strcmp(entry->name, name))
        entry++;
    if (entry == calls_end || function_count == MAX_FUNCTIONS || count > MOST_PARAMETERS ||
        parameter_count + count > MAX_PARAMETERS)
        py_raise(RUNTIME_ERROR, "cannot bind %s", name);
    py_entry *own = memcpy(parameters + parameter_count, pairs, count * sizeof *own);
    parameter_count += count;
    functions[function_count] = (bound_call){&function_type, entry, own, count};
    return (py_value)&functions[function_count++];
}

/* bind("name", parameter=default, ...) */
CALL(bind) {
    return new_function(py_text(args[0]), args + 1, call_keywords);
}

void py_make_type(py_type *type, uint16_t flags, int slot, void *function) {
    const py_type *model = py_type_of(py.fail);
    *type = (py_type){model->type, flags, model->name, .slots = {function}};
    type->slot_numbers[slot] = 1;
}

/* Inline assembly passes a list as its items. The first is replaced by bind(). */
__attribute__((section(".entry"))) void kit_python_entry(py_value *helpers) {
    memcpy(&py, helpers, sizeof py);
    py_make_type(&function_type, TYPE_BINDS_SELF, SLOT_CALL, dispatch);
    helpers[0] = new_function("bind", helpers, 0);
}
