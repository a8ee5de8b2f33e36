package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/prove/certificate"
)

// certify writes the certificate that was asked for, and returns a line that says what happened.
func certify(path string, r *ringfence.ReachResult) (string, error) {
	if path == "" {
		return "", nil
	}
	if r.Proof == nil {
		withdrawal, err := withdraw(path)
		return "no certificate was written to " + path + ", since there is no proof" + withdrawal, err
	}
	data, err := r.Certificate()
	if err == nil {
		err = source.Write(path, data)
	}
	return "wrote " + path + "; check it with `ringfence verify`", err
}

// withdraw takes an earlier run's certificate away from path, where `verify` would go on accepting
// it, and returns a clause that says so. It touches no other kind of file.
func withdraw(path string) (string, error) {
	if !certificate.IsFile(path) {
		return "", nil
	}
	target := realPath(path)
	_, err := os.Lstat(target + ".stale")
	clause := "; the old certificate was moved to " + target + ".stale"
	if errors.Is(err, fs.ErrNotExist) || certificate.IsFile(target+".stale") {
		err = os.Rename(target, target+".stale")
	} else {
		clause = "; the old certificate was removed"
		err = os.Remove(target)
	}
	if err != nil {
		return "", fmt.Errorf("the certificate in %s is out of date, and cannot be set aside: %w", path, err)
	}
	return clause, nil
}
