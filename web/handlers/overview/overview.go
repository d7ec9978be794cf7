// Package overview serves the first page.
package overview

import (
	"net/http"

	"github.com/gatehouse-desk/gatehouse/internal/access"
	"github.com/gatehouse-desk/gatehouse/internal/connections"
	"github.com/gatehouse-desk/gatehouse/web/handlers/respond"
	"github.com/gatehouse-desk/gatehouse/web/handlers/route"
	view "github.com/gatehouse-desk/gatehouse/web/views/overview"
)

// Handlers serves the page.
type Handlers struct{ Connections *connections.Registry }

// Mount declares the route.
func (h Handlers) Mount(t *route.Table) { t.Staff(access.OwnAccount).Get("/", h.page) }

func (h Handlers) page(w http.ResponseWriter, r *http.Request) error {
	if !access.From(r.Context()).Can(access.ManageSettings) {
		return respond.Page(w, r, view.Page(nil))
	}
	services, err := h.Connections.List(r.Context())
	if err != nil {
		return err
	}
	return respond.Page(w, r, view.Page(services))
}
