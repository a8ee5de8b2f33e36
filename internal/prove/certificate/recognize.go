package certificate

import (
	"encoding/json"
	"io"
	"os"

	"github.com/ringfence/ringfence/internal/base/source"
)

// IsFile reports whether path is a regular file that holds a certificate, of any version, valid or not.
func IsFile(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	var h header
	return json.NewDecoder(io.LimitReader(source.Decode(f), MaxSize)).Decode(&h) == nil && h.Format == format
}
