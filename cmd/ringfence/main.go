// Command ringfence audits a world model against the true simulator.
package main

import (
	"os"
	"runtime"

	"github.com/ringfence/ringfence/internal/cli"
)

func main() {
	// The ballast is never touched, so it takes no memory. It counts as heap, which spares a small one constant collection.
	ballast := make([]byte, 12<<20)
	status := cli.Main()
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
