package respond

import (
	"net/http"
	"strings"
)

const basePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
	"worker-src 'self'; base-uri 'none'; form-action 'self'; img-src 'self' data:; frame-ancestors 'none'"

// SetPolicy sets the Content-Security-Policy. Each change, such as
// "img-src 'self' https:", replaces the directive of its name or adds it.
func SetPolicy(w http.ResponseWriter, changes ...string) {
	policy := basePolicy
	for _, change := range changes {
		name, _, _ := strings.Cut(change, " ")
		kept := []string{change}
		for directive := range strings.SplitSeq(policy, "; ") {
			if !strings.HasPrefix(directive, name+" ") {
				kept = append(kept, directive)
			}
		}
		policy = strings.Join(kept, "; ")
	}
	w.Header().Set("Content-Security-Policy", policy)
}
