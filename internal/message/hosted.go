package message

import (
	"net/url"
	"regexp"
)

// Upload is a file with its content.
type Upload struct {
	Name    string
	Type    string // a media type; empty until a service has judged it
	Content []byte
}

var hostedURL = regexp.MustCompile(`/media/([0-9a-f]{32})/[^/?#]+$`)

// HostedPath is where the built-in service serves a file, below the public URL.
func HostedPath(token, name string) string { return "/media/" + token + "/" + url.PathEscape(name) }

// Hosted finds the [HostedPath] in a media URL, and its token. It ignores the
// host, so that files survive a change of the public URL.
func Hosted(mediaURL string) (path, token string, ok bool) {
	match := hostedURL.FindStringSubmatch(mediaURL)
	if match == nil {
		return "", "", false
	}
	return match[0], match[1], true
}
