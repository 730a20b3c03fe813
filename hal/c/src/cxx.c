/* The little of the C++ runtime that a game with no heap and no exceptions needs. A game may bring
 * its own. */
#include "internal.h"

#define WEAK __attribute__((weak))

WEAK void *__dso_handle;

WEAK void __cxa_pure_virtual(void) {
    hal_panic("a pure virtual function was called");
}

/* Nothing is destroyed on leaving, since the chip resets. */
WEAK int __cxa_atexit(void) {
    return 0;
}
WEAK int __aeabi_atexit(void) {
    return 0;
}

/* operator delete, which virtual destructors refer to. */
WEAK void _ZdlPv(void) {}
WEAK void _ZdlPvj(void) {}
