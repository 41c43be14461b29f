package main

import (
	"runtime"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/cmd/millrace/internal/screen"
)

type versionCommand struct{}

func (versionCommand) Run(streams *screen.Screen) error {
	return streams.Say("millrace %s %s %s/%s", broker.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
