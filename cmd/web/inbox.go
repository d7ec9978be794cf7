package main

import "context"

// inboxArea is what commands and other areas use of Inbox.
type inboxArea struct{}

func (a *app) wireInbox(context.Context) error { return nil }
