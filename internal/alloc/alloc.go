// Package alloc makes the buffers that hold whole files.
package alloc

import "runtime/debug"

// large is a size whose reading takes far longer than a collection.
const large = 32 << 20

// Bytes returns size bytes. Go collects only after it has allocated, so a large file that is
// read again would lie beside its last reading: 530 MB for 250, against 280 with this.
func Bytes(size int64) []byte {
	if size >= large {
		debug.FreeOSMemory()
	}
	return make([]byte, size)
}
