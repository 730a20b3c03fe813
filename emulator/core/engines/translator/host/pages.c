// Each system's way to make code at run time.
#include "engines/translator/host/pages.h"
#include <string.h>

#ifdef _WIN32
#include <windows.h>

uint8_t *pages_reserve(size_t size) {
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_NOACCESS);
}

bool pages_write(uint8_t *to, const uint8_t *code, size_t size) {
    DWORD before;
    if (!VirtualProtect(to, size, PAGE_READWRITE, &before))
        return false;
    memcpy(to, code, size);
    return VirtualProtect(to, size, PAGE_EXECUTE_READ, &before) &&
           FlushInstructionCache(GetCurrentProcess(), to, size);
}

void pages_release(uint8_t *pages, size_t size) {
    (void)size;
    VirtualFree(pages, 0, MEM_RELEASE);
}

#else
#include <sys/mman.h>
#include <unistd.h>

#if defined(__APPLE__) && defined(__aarch64__)
#include <libkern/OSCacheControl.h>
#include <pthread.h>

// The pages have both rights, and each thread is given one of them at a time.
enum { RIGHTS = PROT_READ | PROT_WRITE | PROT_EXEC, FLAGS = MAP_JIT };

bool pages_write(uint8_t *to, const uint8_t *code, size_t size) {
    pthread_jit_write_protect_np(false);
    memcpy(to, code, size);
    pthread_jit_write_protect_np(true);
    sys_icache_invalidate(to, size);
    return true;
}
#else
#ifdef __APPLE__
enum { RIGHTS = PROT_NONE, FLAGS = MAP_JIT }; // which the hardened runtime asks for
#else
enum { RIGHTS = PROT_NONE, FLAGS = 0 };
#endif

bool pages_write(uint8_t *to, const uint8_t *code, size_t size) {
    size_t into_page = (uintptr_t)to % (size_t)sysconf(_SC_PAGESIZE);
    if (mprotect(to - into_page, into_page + size, PROT_READ | PROT_WRITE))
        return false;
    memcpy(to, code, size);
#ifdef __aarch64__
    __builtin___clear_cache((char *)to, (char *)to + size);
#endif
    return !mprotect(to - into_page, into_page + size, PROT_READ | PROT_EXEC);
}
#endif

uint8_t *pages_reserve(size_t size) {
    void *pages = mmap(NULL, size, RIGHTS, MAP_PRIVATE | MAP_ANON | FLAGS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void pages_release(uint8_t *pages, size_t size) {
    munmap(pages, size);
}
#endif
