package vaultserver_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/gatehouse-desk/gatehouse/internal/builtin/vaultserver/vaulttest"
	"github.com/gatehouse-desk/gatehouse/internal/clients/vault"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func refused(t testing.TB, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func data(text string) (d vault.Data) {
	if err := json.Unmarshal([]byte(text), &d); err != nil {
		panic(err)
	}
	return d
}

func secretMount() vault.Mount {
	return vault.Mount{Path: "secret/", Type: "kv", Options: map[string]string{"version": "2"}}
}

// tokenWith returns a client whose token has one policy, named after the test.
func tokenWith(t *testing.T, s vaulttest.Store, rules string) vault.Client {
	t.Helper()
	name := strings.ToLower(t.Name()[strings.LastIndex(t.Name(), "/")+1:])
	check(t, s.Root().SetPolicy(t.Context(), name, rules))
	auth, err := s.Root().CreateToken(t.Context(), vault.TokenRequest{Policies: []string{name}})
	check(t, err)
	return s.Root().As(auth.Token)
}

// raw makes a call without the typed client, as root unless headers say otherwise.
func raw(t testing.TB, s vaulttest.Store, method, path, body string, headers ...string) (int, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, s.URL+"/v1/"+path, strings.NewReader(body))
	check(t, err)
	req.Header.Set("X-Vault-Token", s.RootToken)
	if method == http.MethodPatch {
		req.Header.Set("Content-Type", "application/merge-patch+json")
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := s.Transport.RoundTrip(req)
	check(t, err)
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	check(t, err)
	return resp.StatusCode, string(reply)
}
