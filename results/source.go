package results

import (
	"crypto/sha256"
	"encoding/hex"
)

// A Source is a file's text, with the name that messages call it by.
type Source struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Hash returns the SHA-256 of the text, in hexadecimal.
func (s Source) Hash() string {
	sum := sha256.Sum256([]byte(s.Text))
	return hex.EncodeToString(sum[:])
}
