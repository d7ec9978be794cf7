package main

import "context"

// secretsArea is what commands and other areas use of Secrets.
type secretsArea struct{}

func (a *app) wireSecrets(context.Context) error { return nil }
