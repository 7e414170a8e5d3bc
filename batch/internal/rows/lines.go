package rows

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxRowBytes bounds one row.
const MaxRowBytes = 32 << 20

// A lineReader yields the lines of a file as UTF-8, without their ends.
type lineReader struct {
	scanner  *bufio.Scanner
	encoding string // empty for UTF-8
	number   int    // of the last line read
}

func newLineReader(r io.Reader, encoding string) (*lineReader, error) {
	lines := &lineReader{}
	var decoder transform.Transformer = transform.Nop // the UTF-8 decoder would hide bad bytes
	if encoding != "" {
		named, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, fmt.Errorf("--encoding %q is not known: try windows-1252, macintosh, shift_jis, gbk or utf-16le", encoding)
		}
		if named != unicode.UTF8 {
			decoder, lines.encoding = named.NewDecoder(), encoding
		}
	}
	lines.scanner = bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(r, 64<<10), unicode.BOMOverride(decoder)))
	lines.scanner.Buffer(make([]byte, 64<<10), MaxRowBytes+len("\r\n"))
	lines.scanner.Split(new(lineSplitter).split)
	return lines, nil
}

// A lineSplitter splits at LF, CRLF and CR.
type lineSplitter struct {
	searched int // so that a long line is not searched again after every read
}

func (s *lineSplitter) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := len(data)
	if i := bytes.IndexAny(data[s.searched:], "\r\n"); i >= 0 {
		end = s.searched + i
	}
	rest := data[end:]
	switch {
	case !atEOF && (len(rest) == 0 || string(rest) == "\r"), len(data) == 0:
		s.searched = end
		return 0, nil, nil
	case bytes.HasPrefix(rest, []byte("\r\n")):
		advance = end + 2
	default:
		advance = min(end+1, len(data))
	}
	s.searched = 0
	return advance, data[:end], nil
}

// next returns the next line, which is valid until the call after, or io.EOF.
func (l *lineReader) next() ([]byte, error) {
	if !l.scanner.Scan() {
		switch err := l.scanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return nil, fmt.Errorf("line %d is longer than the limit of 32 MiB", l.number+1)
		case err != nil:
			return nil, err
		}
		return nil, io.EOF
	}
	l.number++
	line := l.scanner.Bytes()
	switch {
	case l.number == 1 && bytes.HasPrefix(line, []byte("PK\x03\x04")):
		return nil, errors.New("it is a workbook or an archive, not text: save it as CSV")
	case l.number == 1 && bytes.IndexByte(line, 0) >= 0:
		return nil, errors.New("line 1 has NUL bytes, so it is not UTF-8 text: for UTF-16 with no byte-order mark, pass --encoding utf-16le")
	case !utf8.Valid(line):
		return nil, fmt.Errorf("line %d is not UTF-8: save the file as UTF-8, or name its encoding, such as --encoding windows-1252", l.number)
	case l.encoding != "" && !strings.HasPrefix(strings.ToLower(l.encoding), "utf") && bytes.ContainsRune(line, utf8.RuneError):
		return nil, fmt.Errorf("line %d is not %s: name another --encoding", l.number, l.encoding)
	}
	return bytes.TrimPrefix(line, []byte("\uFEFF")), nil // files that were joined keep their marks
}

// skipTo passes over the lines before the given one.
func (l *lineReader) skipTo(number int) error {
	for l.number+1 < number {
		if _, err := l.next(); err != nil {
			return err
		}
	}
	return nil
}
