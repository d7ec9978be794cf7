package main

import "context"

// documentsArea is what commands and other areas use of Documents.
type documentsArea struct{}

func (a *app) wireDocuments(context.Context) error { return nil }
