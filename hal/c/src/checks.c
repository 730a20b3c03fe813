/* What `hwgame build --checked` calls when a check fails. The names are the compilers'. */
#include "internal.h"

typedef struct {
    const char *file;
    uint32_t line, column;
} source_place;

#define FAILS(name, message)                                                                       \
    void __ubsan_handle_##name(const source_place *place, int value, int other) {                  \
        (void)value, (void)other;                                                                  \
        hal_panic("%s:%lu: %s", without_dots(place->file), (unsigned long)place->line, message);   \
    }

static const char *without_dots(const char *file) {
    return file[0] == '.' && (file[1] == '/' || file[1] == '\\') ? file + 2 : file;
}

FAILS(builtin_unreachable, "code that was marked unreachable has run")
FAILS(divrem_overflow, other ? "a division overflows" : "a division by zero")
FAILS(float_cast_overflow, "a float does not fit the integer that it is converted to")
FAILS(invalid_builtin, "0 was given to a builtin that counts bits")
FAILS(load_invalid_value, "a bool or an enum holds a value that its type does not have")
FAILS(missing_return, "a function ends with no return")
FAILS(shift_out_of_bounds, "a shift's count is negative, or not below the width of its type")
FAILS(type_mismatch_v1,
      value ? "a pointer is misaligned, or its object is too small" : "a null pointer is used")
FAILS(vla_bound_not_positive, "an array's length is not above 0")

void __ubsan_handle_out_of_bounds(const source_place *place, int index) {
    hal_panic("%s:%lu: index %d is out of bounds", without_dots(place->file),
              (unsigned long)place->line, index);
}
