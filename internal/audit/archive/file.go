package archive

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"sort"
	"strconv"
	"strings"

	"github.com/argseal/argseal/store"
)

// A file is the magic line, each segment's Tree and Events, the table, the
// index, and the numbers of rows in those two. Numbers are 8 bytes, big-endian.
const (
	magicStem = "argseal-archive "
	magic     = magicStem + "3\n"
	// oldestMagic begins a file of the first format.
	oldestMagic = magicStem + "1\n"
	// A row of the table is a segment's First and Count, and where its Tree
	// begins, its Events begin, and those end.
	tableRow = 5 * 8
	// A row of the index is a key's hash and a segment's First. Rows are sorted.
	indexRow   = 2 * 8
	footerSize = 2 * 8
	extension  = ".seg"
)

var errDamaged = errors.New("it is damaged; put back a good copy")

// name is a file's name: its positions, and its least and greatest key.
type name struct {
	first, end      int64
	least, greatest string
}

func (n name) String() string {
	return fmt.Sprintf("%015d-%015d-%x-%x%s", n.first, n.end, n.least, n.greatest, extension)
}

func parseName(text string) (n name, ok bool) {
	parts := strings.Split(strings.TrimSuffix(text, extension), "-")
	if len(parts) != 4 {
		return n, false
	}
	// Whatever fails to parse also fails to be written back the same.
	n.first, _ = strconv.ParseInt(parts[0], 10, 64)
	n.end, _ = strconv.ParseInt(parts[1], 10, 64)
	least, _ := hex.DecodeString(parts[2])
	greatest, _ := hex.DecodeString(parts[3])
	n.least = string(least)
	n.greatest = string(greatest)
	return n, n.first < n.end && n.String() == text
}

func hashOf(key string) []byte {
	sum := sha256.Sum256([]byte(key))
	return sum[:8]
}

func number(data []byte, i int) int64 { return int64(binary.BigEndian.Uint64(data[8*i:])) }

// file is an open archive file.
type file struct {
	*os.File
	name
	// table and index are where those begin, and footer where the index ends.
	table, index, footer int64
}

func openFile(path string, n name) (*file, error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &file{File: opened, name: n}
	if err := f.locate(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *file) locate() error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	f.footer = info.Size() - footerSize
	start, badStart := f.bytes(0, int64(len(magic)))
	footer, badFooter := f.bytes(f.footer, info.Size())
	switch err := cmp.Or(badStart, badFooter); {
	case err != nil:
		return err
	case !bytes.HasPrefix(start, []byte(magicStem)) || !bytes.HasSuffix(start, []byte("\n")),
		string(start) < oldestMagic:
		return errDamaged
	case string(start) > magic:
		// The line names the format that wrote the file. No format so far has changed the layout.
		return store.ErrNewerFormat
	}
	segments := number(footer, 0)
	keys := number(footer, 1)
	if segments <= 0 || keys < 0 || max(segments, keys) > f.footer {
		return errDamaged
	}
	f.index = f.footer - keys*indexRow
	f.table = f.index - segments*tableRow
	if f.table < int64(len(magic)) {
		return errDamaged
	}
	// The last segment ends where the table begins. If either number in the footer
	// is wrong, it does not.
	lastRow, err := f.bytes(f.index-tableRow, f.index)
	if err == nil && number(lastRow, 4) != f.table {
		return errDamaged
	}
	return err
}

func (f *file) bytes(from, to int64) ([]byte, error) {
	if from < 0 || to < from || to > f.footer+footerSize {
		return nil, errDamaged
	}
	data := make([]byte, to-from)
	_, err := f.ReadAt(data, from)
	return data, err
}

// each visits the segments that hold any position from from up to to.
func (f *file) each(from, to int64, events bool, visit func(store.Segment) error) error {
	table, err := f.bytes(f.table, f.index)
	for ; err == nil && len(table) > 0 && number(table, 0) < to; table = table[tableRow:] {
		s := store.Segment{First: number(table, 0), Count: number(table, 1)}
		if s.End() <= from {
			continue
		}
		s.Tree, err = f.bytes(number(table, 2), number(table, 3))
		if err == nil && events {
			s.Events, err = f.bytes(number(table, 3), number(table, 4))
		}
		if err == nil {
			err = visit(s)
		}
	}
	return err
}

// find adds to found[i] the segments of this file that have keys[i].
func (f *file) find(keys []string, found [][]int64) error {
	index, err := f.bytes(f.index, f.footer)
	if err != nil {
		return err
	}
	for i, key := range keys {
		if key < f.least || key > f.greatest {
			continue
		}
		hash := hashOf(key)
		row := sort.Search(len(index)/indexRow, func(row int) bool {
			return bytes.Compare(index[row*indexRow:][:8], hash) >= 0
		})
		for rest := index[row*indexRow:]; bytes.HasPrefix(rest, hash); rest = rest[indexRow:] {
			found[i] = append(found[i], number(rest, 1))
		}
	}
	return nil
}
