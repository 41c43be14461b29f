package console

import "go.uber.org/fx"

// Module serves the console on Config.Addr for as long as the application runs. It needs a Config and
// a *broker.Broker, and provides the *Server.
var Module = fx.Module("console", fx.Provide(NewServer), fx.Invoke(func(lifecycle fx.Lifecycle, s *Server) {
	lifecycle.Append(fx.StartStopHook(s.Start, s.Stop))
}))
