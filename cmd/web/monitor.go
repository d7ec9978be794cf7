package main

import "context"

// monitorArea is what commands and other areas use of Monitor.
type monitorArea struct{}

func (a *app) wireMonitor(context.Context) error { return nil }
