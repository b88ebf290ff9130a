/* Failing the C library's calls. The program's definitions come before all others, and pass on
 * every call that is not to fail. */
#include "fault.h"

#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static uintptr_t libraryStart;
static size_t libraryBytes;

static int noteLibraryCode(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size;
    (void)unused;
    for (int i = 0; i < object->dlpi_phnum && strstr(object->dlpi_name, "libgpuabi.so"); ++i) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) != 0) {
            libraryStart = object->dlpi_addr + segment->p_vaddr;
            libraryBytes = segment->p_memsz;
        }
    }
    return 0;
}

__attribute__((constructor)) static void findLibrary(void) {
    dl_iterate_phdr(noteLibraryCode, NULL);
}

#define LIBRARY_IS_CALLER() ((uintptr_t)__builtin_return_address(0) - libraryStart < libraryBytes)
#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static const Fault *_Atomic planned;
static atomic_uint_fast64_t callsToGo;
static const char *_Atomic victim;

enum { MostStacks = 4096, MostFrames = 64 };
static uintptr_t seenStacks[MostStacks];
static atomic_int seenStackCount;

static void plan(const Fault *fault, uint64_t nth) {
    seenStackCount = 0;
    callsToGo = nth;
    victim = NULL;
    planned = fault;
}

static const char *stop(void) {
    planned = NULL;
    return victim;
}

static bool isDue(const Fault *fault, const char *call) {
    if (planned != fault || --callsToGo != 0) {
        return false;
    }
    victim = call;
    errno = ENOMEM;
    return true;
}

#define DEFINE_FAULT(name, label, code)                                                            \
    static void name##Plan(uint64_t nth, bool isIrreversible) {                                    \
        (void)isIrreversible;                                                                      \
        plan(&(name), nth);                                                                        \
    }                                                                                              \
    const Fault name = {label, code, false, name##Plan, stop}

DEFINE_FAULT(heapAllocations, "heap allocations", gpuErrorMemoryAllocation);
DEFINE_FAULT(distinctHeapAllocations, "heap allocations", gpuErrorMemoryAllocation);
DEFINE_FAULT(mappings, "mappings", gpuErrorMemoryAllocation);
DEFINE_FAULT(threadStarts, "thread starts", gpuErrorOperatingSystem);

static bool isNewStack(void) {
    void *frames[MostFrames];
    uintptr_t digest = 0;
    for (int frame = backtrace(frames, MostFrames); frame-- > 0;) {
        digest = digest * 1000003 + (uintptr_t)frames[frame];
    }
    for (int seen = 0; seen < seenStackCount; ++seen) {
        if (seenStacks[seen] == digest) {
            return false;
        }
    }
    if (seenStackCount < MostStacks) {
        seenStacks[seenStackCount++] = digest;
    }
    return true;
}

__attribute__((unused)) static bool isAllocationDue(const char *call) {
    return planned == &distinctHeapAllocations
               ? victim == NULL && isNewStack() && isDue(&distinctHeapAllocations, call)
               : isDue(&heapAllocations, call);
}

#ifdef SHARED_CXX_RUNTIME
/* The library allocates with operator new alone. These are the linker's names for that, and for
 * the runtime's way to throw std::bad_alloc. */
void *operatorNew(size_t bytes) __asm__("_Znwm");

void *operatorNew(size_t bytes) {
    static void *(*_Atomic next)(size_t);
    if (LIBRARY_IS_CALLER() && isAllocationDue("operator new")) {
        ((void (*)(void))dlsym(RTLD_DEFAULT, "_ZSt17__throw_bad_allocv"))();
    }
    if (next == NULL) {
        next = (void *(*)(size_t))dlsym(RTLD_NEXT, "_Znwm");
    }
    return next(bytes);
}
#elif defined(PLAIN_HEAP)
/* This is glibc's own name for it, since dlsym may itself allocate. */
void *__libc_malloc(size_t bytes); /* NOLINT(bugprone-reserved-identifier) */

/* The library's own operator new ends here. */
void *malloc(size_t bytes) {
    return LIBRARY_IS_CALLER() && isAllocationDue(__func__) ? NULL : __libc_malloc(bytes);
}
#endif

/* Mappings are counted in pages, since the library unmaps parts of what it has mapped. */
static atomic_long mappedPages;

static long pagesIn(size_t bytes) {
    return (long)((bytes + pageSize() - 1) / pageSize());
}

long liveMappedPages(void) {
    return mappedPages;
}

void writeOffMappedPages(long pages) {
    mappedPages -= pages;
}

/* The build asks for 64-bit offsets, which gives this function the same name as in the library. */
void *mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset) {
    const bool isLibrary = LIBRARY_IS_CALLER();
    if (isLibrary && isDue(&mappings, __func__)) {
        return MAP_FAILED;
    }
    void *mapped = NEXT(mmap64)(address, bytes, protection, flags, file, offset);
    if (isLibrary && mapped != MAP_FAILED && (flags & MAP_FIXED) == 0) {
        mappedPages += pagesIn(bytes);
    }
    return mapped;
}

int munmap(void *address, size_t bytes) {
    mappedPages -= LIBRARY_IS_CALLER() ? pagesIn(bytes) : 0;
    return NEXT(munmap)(address, bytes);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                   void *argument) {
    return LIBRARY_IS_CALLER() && isDue(&threadStarts, __func__)
               ? EAGAIN
               : NEXT(pthread_create)(thread, attributes, body, argument);
}
