package usercsv

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// maxRow bounds a row, and so what one unclosed quote can swallow.
const maxRow = 1 << 20

var errLongRow = errors.New("the row is over the limit of 1 MiB; look for a quote that is never closed")

// decode returns the file's text with every line ended by \n. Bytes that are
// not UTF-8 pass through unless their encoding is marked, plain to see, or named.
func decode(file io.Reader, name string) (io.Reader, error) {
	buffered := bufio.NewReader(file)
	start, err := buffered.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	for _, magic := range []string{"PK\x03\x04", "\xd0\xcf\x11\xe0", "\x1f\x8b"} {
		if bytes.HasPrefix(start, []byte(magic)) {
			return nil, errors.New("this is a workbook or an archive, not CSV; unpack it, or save the sheet as \"CSV UTF-8\"")
		}
	}
	fallback := encoding.Nop
	if name != "" {
		if fallback, err = htmlindex.Get(name); err != nil {
			return nil, fmt.Errorf("the encoding %q is not known; write one like windows-1251, shift_jis or macintosh", name)
		}
	}
	return transform.NewReader(buffered, transform.Chain(decoderFor(start, fallback), &lineEnds{})), nil
}

func decoderFor(start []byte, fallback encoding.Encoding) transform.Transformer {
	var zeros [2]int
	for i, b := range start {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch text := string(start); {
	case strings.HasPrefix(text, "\xff\xfe\x00\x00") || strings.HasPrefix(text, "\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewDecoder()
	case strings.HasPrefix(text, byteOrderMark):
		return transform.Nop
	case zeros[1] > len(start)/8:
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case zeros[0] > len(start)/8:
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return unicode.BOMOverride(fallback.NewDecoder())
}

const byteOrderMark = "\ufeff"

// lineEnds turns \r\n and \r into \n, and drops the end-of-file mark of DOS.
type lineEnds struct{ afterReturn bool }

func (l *lineEnds) Reset() { l.afterReturn = false }

func (l *lineEnds) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	for _, b := range src {
		if written == len(dst) {
			return written, read, transform.ErrShortDst
		}
		read++
		skip := b == '\n' && l.afterReturn || b == 0x1a
		if l.afterReturn = b == '\r'; l.afterReturn {
			b = '\n'
		}
		if !skip {
			dst[written] = b
			written++
		}
	}
	return written, read, nil
}

// rowLimit fails once more than maxRow bytes are read with no row completed.
type rowLimit struct {
	io.Reader
	used int
}

func (r *rowLimit) Read(p []byte) (int, error) {
	if r.used > maxRow {
		return 0, errLongRow
	}
	n, err := r.Reader.Read(p)
	r.used += n
	return n, err
}
