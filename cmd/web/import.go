package main

// importCommands load the built-in services. Each is defined beside its area's wiring.
type importCommands struct {
	Passwords importPasswords `cmd:"" help:"Replace the corpus of breached passwords."`
}
