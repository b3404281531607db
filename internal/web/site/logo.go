package site

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/argseal/argseal/internal/text/textfile"
)

const maxLogo = 256 << 10

// Logo is the tenant's picture.
type Logo struct {
	mediaType string
	data      []byte
}

// ReadLogo reads a picture, and tells its format by its content.
func ReadLogo(path string) (*Logo, error) {
	var data []byte
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, maxLogo+1))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot be read (%w); check the path, which starts at this file's folder", err)
	}
	return parseLogo(data)
}

func parseLogo(data []byte) (*Logo, error) {
	if len(data) > maxLogo {
		return nil, errors.New("is over the limit of 256 KiB; save it smaller, as it is shown 32 pixels high")
	}
	switch mediaType := http.DetectContentType(data); mediaType {
	case "image/png", "image/jpeg", "image/webp":
		return &Logo{mediaType, data}, nil
	}
	if isSVG(data) {
		return &Logo{"image/svg+xml", data}, nil
	}
	return nil, errors.New("is not a PNG, JPEG, WebP or SVG; save it as one of those, and give an SVG its xmlns")
}

// isSVG reports whether the first element is one that a browser draws as an SVG.
func isSVG(data []byte) bool {
	text, err := textfile.Read(bytes.NewReader(data), maxLogo)
	if err != nil {
		return false
	}
	decoder := xml.NewDecoder(bytes.NewReader(text))
	// The text is UTF-8 by now, whatever it declares.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	decoder.Strict = false
	for {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		if first, ok := token.(xml.StartElement); ok {
			return first.Name.Local == "svg" && first.Name.Space != ""
		}
	}
}
