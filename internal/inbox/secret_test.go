package inbox_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/gatehouse-desk/gatehouse/internal/inbox"
	"github.com/gatehouse-desk/gatehouse/internal/testenv"
)

func TestOnlyRepliesThatLookLikeSecretsAreHeld(t *testing.T) {
	d := newTalk(t)
	for text, want := range map[string]string{
		"Use AKIA" + "0123456789ABCDEF please":           "AKIA" + "0123456789ABCDEF",
		"password: hunter22.":                            "hunter22",
		"Try q8ZtR4mW2xLp9VbN6cKd3HsY now":               "q8ZtR4mW2xLp9VbN6cKd3HsY",
		"Your password is incorrect.":                    "",
		"Order 550e8400-e29b-41d4-a716-446655440000":     "",
		"See https://example.com/q8ZtR4mW2xLp9VbN6cKd3H": "",
	} {
		got := ""
		if secret, ok := errors.AsType[*inbox.SecretError](d.Reply(d.ada(), 1, inbox.Reply{Draft: inbox.Draft{Text: text}})); ok {
			got = secret.Value
		}
		testenv.Equal(t, text, got, want)
	}
	must(t, d.Reply(d.ada(), 1, inbox.Reply{Draft: inbox.Draft{Text: "password: hunter22"}, AsIs: true}))
}

func TestPastedLinkGoesOutWholeButIsKeptWithoutItsToken(t *testing.T) {
	d := newTalk(t)
	const link = "https://desk.example/share#hvs.0123456789abcdefghij"
	must(t, d.Reply(d.ada(), 1, inbox.Reply{Draft: inbox.Draft{Text: link}}))
	d.await("Help | https://desk.example/share#(hidden) (sent)")
	testenv.Equal(t, "received", strings.Join(d.received(), ""), link)
	testenv.Equal(t, "the token on disk", d.onDisk("0123456789abcdefghij"), false)
}
