package textfile_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stackdiag/internal/textfile"
)

func read(t *testing.T, content string, limit int64) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "saved.txt")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	data, err := textfile.Read(path, limit)
	return string(data), err
}

func TestEveryWayOfSavingReadsAlike(t *testing.T) {
	for name, content := range map[string]string{
		"plain":             "aé\n",
		"mark":              "\ufeffaé\n",
		"two marks":         "\ufeff\ufeffaé\n",
		"CRLF":              "aé\r\n",
		"CR":                "aé\r",
		"PowerShell":        "\xff\xfea\x00\xe9\x00\r\x00\n\x00",
		"big-endian":        "\xfe\xff\x00a\x00\xe9\x00\n",
		"UTF-16 unmarked":   "a\x00\xe9\x00\n\x00",
		"UTF-16BE unmarked": "\x00a\x00\xe9\x00\n",
	} {
		if got, err := read(t, content, 100); got != "aé\n" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestErrorsNameTheFileAndTheCause(t *testing.T) {
	for content, cause := range map[string]string{
		"123456789":                     "limit of 8 bytes",
		"\xff\xfea\x00b":                "half a character",
		"\xff\xfe\x00\x00a\x00\x00\x00": "UTF-32",
	} {
		if _, err := read(t, content, 8); err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "saved.txt") {
			t.Errorf("%q: got %v, want %q", content, err, cause)
		}
	}
	if _, err := textfile.Read(filepath.Join(t.TempDir(), "absent"), 8); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: got %v", err)
	}
}
