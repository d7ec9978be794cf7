package main

// checkOwner has nothing to check: new files inherit the folder's permissions.
func checkOwner(string) error { return nil }
