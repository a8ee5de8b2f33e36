package main

import (
	"bytes"
	"os"
	"testing"
)

func TestGeneratedCodeIsCurrent(t *testing.T) {
	want, err := translate("../../../base/maths")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile("../maths.go"); err != nil || !bytes.Equal(got, want) {
		t.Errorf("maths.go is out of date (read error: %v); run go generate ./internal/engine/vector", err)
	}
}
