//go:build arm64 && unix && !noasm

package arm64

/*
#include <stddef.h>

#ifdef __APPLE__
void sys_icache_invalidate(void *start, size_t size);
static void flush(void *start, size_t size) { sys_icache_invalidate(start, size); }
#else
static void flush(void *start, size_t size) { __builtin___clear_cache(start, (char *)start + size); }
#endif
*/
import "C"

import "unsafe"

const canFlush = true

// flush brings the instruction caches of all cores up to date with the data cache. It calls the system's
// own routine, which knows the size of a line and the errata of each processor.
func flush(code []byte) { C.flush(unsafe.Pointer(&code[0]), C.size_t(len(code))) }
