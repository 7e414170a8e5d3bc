package wire

import (
	"encoding/base64"
	"strings"

	"github.com/skyl-go/skyl"
)

// BareMediaType returns mediaType in lower case, without its parameters.
func BareMediaType(mediaType string) string {
	bare, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(bare))
}

// MediaURL returns url, or a data URL if that is empty.
func MediaURL(mediaType string, data []byte, url string) string {
	if url != "" {
		return url
	}
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)
}

// DocumentText returns a document that is text, under its name, for hosts that take only PDFs as files.
func DocumentText(doc skyl.Document) (string, bool) {
	mediaType := BareMediaType(doc.MediaType)
	switch {
	case doc.URL != "" || !strings.HasPrefix(mediaType, "text/") && mediaType != "application/json":
		return "", false
	case doc.Name == "":
		return string(doc.Data), true
	}
	return doc.Name + ":\n" + string(doc.Data), true
}
