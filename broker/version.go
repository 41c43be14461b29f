package broker

import (
	"runtime/debug"
	"sync"
)

// Version is that of the Millrace in this program, as Nodes shows it.
func Version() string { return stampedVersion() }

var stampedVersion = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if module.Path == "github.com/millrace-mq/millrace" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
})
