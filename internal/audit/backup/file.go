package backup

import (
	"bufio"
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"io"
	"strconv"
	"strings"

	"github.com/argseal/argseal/internal/masterkey"
)

// A backup is the magic line and then frames. A frame is its kind, its length
// and its fields, each after its own length. Lengths are unsigned varints.
const (
	magicStem = "argseal-backup "
	version   = 1
	// maxFrame is far above any record or segment, and bounds a reader's memory.
	maxFrame = 64 << 20
	purpose  = "backup"
)

// kind says what a frame's fields are.
type kind byte

const (
	kindStart    kind = 'S' // the time, and the log's size before any record was read
	kindApproval kind = 'A' // user, id, keep, value
	kindNote     kind = 'N' // user, name, keep, value
	kindUser     kind = 'U' // id, value, keys…
	kindSegment  kind = 'L' // first, count, tree, events
	kindHead     kind = 'H' // the log's size and head
	kindEnd      kind = 'Z' // the SHA-256 of all before this frame, and its MAC
)

// fields returns how many fields the kind has at least, or 0 for an unknown one.
func (k kind) fields() int {
	switch k {
	case kindStart, kindUser, kindHead, kindEnd:
		return 2
	case kindApproval, kindNote, kindSegment:
		return 4
	}
	return 0
}

var (
	errDamaged = errors.New("the backup is damaged or cut short; copy it again, as binary, or use another")
	errForeign = errors.New("the backup was made with another master key, or was edited; set master_key or master_key_file to the key of the store that it was made from")
)

func number(n int64) []byte { return binary.AppendVarint(nil, n) }

func numberOf(field []byte) int64 {
	n, _ := binary.Varint(field)
	return n
}

type writer struct {
	*bufio.Writer
	sum     hash.Hash
	payload []byte
}

func newWriter(w io.Writer) *writer {
	sum := sha256.New()
	file := &writer{Writer: bufio.NewWriterSize(io.MultiWriter(w, sum), 256<<10), sum: sum}
	_, _ = file.WriteString(magicStem + strconv.Itoa(version) + "\n")
	return file
}

func (w *writer) frame(k kind, fields ...[]byte) error {
	w.payload = w.payload[:0]
	for _, field := range fields {
		w.payload = append(binary.AppendUvarint(w.payload, uint64(len(field))), field...)
	}
	if len(w.payload) > maxFrame {
		return errors.New("a record is over the limit of 64 MiB")
	}
	_, _ = w.Write(binary.AppendUvarint([]byte{byte(k)}, uint64(len(w.payload))))
	_, err := w.Write(w.payload)
	return err
}

func (w *writer) finish(master *masterkey.Key) error {
	if err := w.Flush(); err != nil {
		return err
	}
	sum := w.sum.Sum(nil)
	return errors.Join(w.frame(kindEnd, sum, master.MAC(purpose, sum)), w.Flush())
}

// read visits every frame but the last, and then checks the whole file. visit
// is told how many bytes the frame took, and may keep its fields.
func read(r io.Reader, master *masterkey.Key, visit func(k kind, fields [][]byte, size int) error) error {
	file, sum := bufio.NewReaderSize(r, 256<<10), sha256.New()
	line, _ := file.ReadSlice('\n')
	if err := checkMagic(string(line)); err != nil {
		return err
	}
	sum.Write(line)
	for {
		k, frame, fields, err := readFrame(file)
		if err != nil {
			return err
		}
		if k == kindEnd {
			switch _, err := file.ReadByte(); {
			case !errors.Is(err, io.EOF) || !bytes.Equal(fields[0], sum.Sum(nil)):
				return errDamaged
			case !hmac.Equal(fields[1], master.MAC(purpose, fields[0])):
				return errForeign
			}
			return nil
		}
		sum.Write(frame)
		if err := visit(k, fields, len(frame)); err != nil {
			return err
		}
	}
}

func checkMagic(line string) error {
	rest, ours := strings.CutPrefix(line, magicStem)
	switch found, _ := strconv.Atoi(strings.TrimSuffix(rest, "\n")); {
	case strings.HasPrefix(line, "\x1f\x8b"):
		return errors.New("the file is compressed; unpack it with gunzip first")
	case !ours:
		return errors.New("this is not an Argseal backup; give a file that `argseal backup FILE` wrote")
	case found > version:
		return errors.New("the backup was written by a newer release of Argseal; upgrade to restore it")
	case found != version:
		return errDamaged
	}
	return nil
}

func readFrame(file *bufio.Reader) (k kind, frame []byte, fields [][]byte, err error) {
	start, err := file.Peek(1 + binary.MaxVarintLen32)
	if err != nil {
		return 0, nil, nil, cutShort(err)
	}
	k = kind(start[0])
	length, n := binary.Uvarint(start[1:])
	if k.fields() == 0 || n <= 0 || length > maxFrame {
		return 0, nil, nil, errDamaged
	}
	frame = make([]byte, 1+n+int(length))
	if _, err := io.ReadFull(file, frame); err != nil {
		return 0, nil, nil, cutShort(err)
	}
	for rest := frame[1+n:]; len(rest) > 0; {
		size, n := binary.Uvarint(rest)
		if n <= 0 || size > uint64(len(rest)-n) {
			return 0, nil, nil, errDamaged
		}
		fields, rest = append(fields, rest[n:][:size:size]), rest[n:][size:]
	}
	if len(fields) < k.fields() {
		return 0, nil, nil, errDamaged
	}
	return k, frame, fields, nil
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errDamaged
	}
	return err
}
