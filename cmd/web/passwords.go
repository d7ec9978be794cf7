package main

import "context"

// passwordsArea is what commands and other areas use of Passwords.
type passwordsArea struct{}

func (a *app) wirePasswords(context.Context) error { return nil }
