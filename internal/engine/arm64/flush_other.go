//go:build !arm64 || !unix || noasm || !cgo

package arm64

const canFlush = false

func flush([]byte) {}
