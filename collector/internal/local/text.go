// Package local reads this machine: kubeconfigs, credential plugins, eksctl configs and logs.
// Any of them can hold a secret, so neither its answers nor its errors quote them.
package local

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// The limits are far above real use: a kubeconfig with a thousand clusters takes 3 MiB.
const (
	maxConfigBytes = 16 << 20
	maxLogBytes    = 64 << 20
)

func readFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return readText(file, path, limit)
}

// readText gives UTF-8 with LF line ends, however the text was saved.
func readText(r io.Reader, name string, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	switch {
	case err != nil:
		return nil, err
	case int64(len(data)) > limit:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, limit>>20)
	case bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")), bytes.HasPrefix(data, []byte("\x00\x00")):
		return nil, fmt.Errorf("%s is UTF-32 or not text; save it as UTF-8", name)
	case bytes.HasPrefix(data, []byte("\x1f\x8b")), bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return nil, fmt.Errorf("%s is compressed; unpack it first", name)
	case len(data) < 2:
	case data[0] == 0xff && data[1] == 0xfe, data[1] == 0:
		data, err = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(data)
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0:
		data, err = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder().Bytes(data)
	}
	// A legacy encoding spoils only comments and names, which is no reason to refuse the file.
	data = bytes.ToValidUTF8(bytes.TrimLeft(data, "\ufeff"), []byte("\ufffd"))
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n")), err
}

// safeCause matches the parts of a YAML or kubeconfig error that cannot quote a value.
var safeCause = regexp.MustCompile(`line \d+: (did not find|could not find|found (character|unexpected|a tab)|mapping (values|keys)|block sequence)[^"\n]*` +
	`|line \d+: mapping key "\w+" already defined|line \d+|duplicate name "[^"]*"|illegal base64 data|control characters are not allowed` +
	`|cannot unmarshal \w+ into Go struct field [\w.-]+`)

func syntaxError(data []byte, err error) error {
	text := err.Error()
	switch {
	case strings.Contains(text, "max depth"):
		return errors.New("it is nested deeper than the limit of 10,000 levels")
	case strings.Contains(text, "excessive aliasing"):
		return errors.New("its YAML aliases expand beyond the limit")
	case strings.Contains(text, "is registered for version"), strings.Contains(text, "unexpected GroupVersion"):
		return errors.New(`it must have "apiVersion: v1" and "kind: Config"`)
	}
	cause := cmp.Or(safeCause.FindString(text), "it is not YAML of the expected shape")
	for _, habit := range [][2]string{{"\n```", "a Markdown fence"}, {"\n\t", "a line indented with tabs"}, {"\u00a0", "a no-break space"}} {
		if bytes.Contains(data, []byte(habit[0])) {
			return fmt.Errorf("%s; it has %s", cause, habit[1])
		}
	}
	return errors.New(cause)
}
