// Command ringfence audits a world model against the true simulator.
package main

import (
	"os"

	"github.com/ringfence/ringfence/internal/cli"
)

func main() { os.Exit(cli.Main()) }
