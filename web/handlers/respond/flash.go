package respond

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/gatehouse-desk/gatehouse/web/views/ui"
)

// A flash travels in a cookie of its own, so that showing one writes nothing
// to the database.
const (
	flashCookie   = "gatehouse_flash"
	maxFlashRunes = 300
)

// SetCookie sets a cookie that scripts cannot read, for the whole site. A
// negative maxAge, in seconds, removes it.
func SetCookie(w http.ResponseWriter, r *http.Request, name, value string, maxAge int) {
	site := ui.FrameOf(r.Context()).Site
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // Secure follows the site's scheme.
		Name: name, Value: value, MaxAge: maxAge, Path: site.Path + "/",
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: site.Scheme == "https",
	})
}

func setFlash(w http.ResponseWriter, r *http.Request, flash ui.Flash) {
	if runes := []rune(flash.Message); len(runes) > maxFlashRunes {
		flash.Message = string(runes[:maxFlashRunes]) + "…"
	}
	tone := "ok:"
	if flash.Failed {
		tone = "failed:"
	}
	SetCookie(w, r, flashCookie, tone+url.QueryEscape(flash.Message), 60)
}

func takeFlash(w http.ResponseWriter, r *http.Request) ui.Flash {
	cookie, err := r.Cookie(flashCookie)
	if err != nil {
		return ui.Flash{}
	}
	SetCookie(w, r, flashCookie, "", -1)
	tone, escaped, _ := strings.Cut(cookie.Value, ":")
	message, _ := url.QueryUnescape(escaped) // A damaged cookie shows nothing.
	return ui.Flash{Message: message, Failed: tone == "failed"}
}
