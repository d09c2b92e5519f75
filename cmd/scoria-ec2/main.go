// Command scoria-ec2 launches pools' hosts on Amazon EC2, and runs their agents.
package main

import (
	"os"

	"github.com/scoria-sched/scoria/internal/provider/ec2"
)

func main() { os.Exit(ec2.Main(os.Args)) }
