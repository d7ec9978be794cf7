package respond

import (
	"net/http"

	"github.com/gatehouse-desk/gatehouse/web/handlers/request"
)

// Inline ends an action whose result shows by itself. A script gets no content
// or the error; a plain form is sent to path, with the error if there is one.
func Inline(w http.ResponseWriter, r *http.Request, err error, path string) error {
	switch {
	case !request.FromScript(r):
		return Outcome(w, r, err, path, "")
	case err != nil:
		return err
	}
	return NoContent(w)
}
