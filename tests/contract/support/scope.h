/* Ownership for tests, which a failed check leaves by a jump: what a test acquires is released
 * when its scope ends, newest first. Each thread has scopes of its own. */
#pragma once

#include "check.h"

/* Runs the body and then its clean-ups. The first failure of either is passed on. */
void inScope(void (*body)(void *), void *argument);

void defer(void (*cleanUp)(void *), void *resource);

/* For what other clean-ups could wait for. These run before all the rest. */
void deferEarly(void (*cleanUp)(void *), void *resource);

/* Drops the newest clean-up of a resource that the test releases itself. */
void disown(const void *resource);

/* Zeroed memory that lasts until the scope ends. */
void *scopedAlloc(size_t bytes);

/* Formatted text that lasts until the scope ends. */
char *scopedText(const char *format, ...) __attribute__((format(printf, 1, 2)));
