package main

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gatehouse-desk/gatehouse/internal/auth"
	"github.com/gatehouse-desk/gatehouse/internal/config"
	"github.com/gatehouse-desk/gatehouse/internal/connections"
	"github.com/gatehouse-desk/gatehouse/web/handlers"
	"github.com/gatehouse-desk/gatehouse/web/handlers/account"
	"github.com/gatehouse-desk/gatehouse/web/handlers/audit"
	"github.com/gatehouse-desk/gatehouse/web/handlers/events"
	"github.com/gatehouse-desk/gatehouse/web/handlers/overview"
	"github.com/gatehouse-desk/gatehouse/web/handlers/route"
	"github.com/gatehouse-desk/gatehouse/web/handlers/settings"
)

// sites shares the routes out among the listeners.
func (a *app) sites(server config.Server, p ports) ([]site, error) {
	proxies, err := server.Proxies()
	if err != nil {
		return nil, err
	}
	sessions := a.auth.Sessions(auth.SessionRules{Idle: server.SessionIdle, Lifetime: server.SessionLifetime, URL: a.urls.Dashboard})
	a.jobs.Every(5*time.Minute, "sweep sessions", sessions.Sweep)
	dashboard := handlers.Site{
		URL: a.urls.Dashboard, Audiences: []route.Audience{route.Staff, route.Anyone, route.Outsiders},
		Table: a.allRoutes(sessions), Sessions: sessions, Proxies: proxies, Log: a.log,
		Ready: func(ctx context.Context) error { return a.db.Writer().PingContext(ctx) },
	}

	var sites []site
	if p.public != nil {
		public := dashboard
		public.URL, public.Audiences = a.urls.Public, []route.Audience{route.Outsiders}
		dashboard.Audiences = []route.Audience{route.Staff, route.Anyone}
		handler, err := public.Handler()
		if err != nil {
			return nil, err
		}
		sites = append(sites, site{p.public, handler})
	}
	if p.api != nil {
		a.log.Info("offering the built-in services", "addr", server.APIAddr)
		sites = append(sites, site{p.api, http.HandlerFunc(a.serveAPI)})
	}
	handler, err := dashboard.Handler()
	return append(sites, site{p.dashboard, handler}), err
}

// allRoutes puts the routes that belong to no area ahead of the areas' own.
func (a *app) allRoutes(sessions *auth.Sessions) *route.Table {
	var core route.Table
	overview.Handlers{Table: &a.routes}.Mount(&core)
	account.Handlers{Auth: a.auth, Sessions: sessions, UseFreeAPIs: a.useFreeAPIs}.Mount(&core)
	events.Handlers{Hub: a.live, Sessions: sessions}.Mount(&core)
	audit.Handlers{Log: a.audit}.Mount(&core)
	settings.Handlers{Auth: a.auth, Connections: a.connections}.Mount(&core)
	return &route.Table{Routes: slices.Concat(core.Routes, a.routes.Routes), Links: slices.Concat(core.Links, a.routes.Links)}
}

// serveAPI routes by prefix alone. A ServeMux would tidy paths and redirect,
// where each protocol has its own answer to an odd path.
func (a *app) serveAPI(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	for prefix, handler := range a.apis {
		if strings.HasPrefix(r.URL.Path, prefix+"/") {
			http.StripPrefix(prefix, handler).ServeHTTP(w, r)
			return
		}
	}
	http.NotFound(w, r)
}

// useFreeAPIs connects the two services of Have I Been Pwned that need no key.
func (a *app) useFreeAPIs(ctx context.Context) error {
	return errors.Join(
		a.connections.Save(ctx, "range", connections.Settings{connections.FieldURL: "https://api.pwnedpasswords.com"}),
		a.connections.Save(ctx, "breach", connections.Settings{connections.FieldURL: "https://haveibeenpwned.com"}),
	)
}
