// Package render writes a report as text, markdown, JSON or a script. Whatever the format, text from AWS stays text.
package render

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"stackdiag/diagnose/report"
)

// Plain makes text safe for a terminal. It keeps to one line, and what cannot be seen, such as a control character or a
// change of writing direction, becomes U+FFFD.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsPrint(r):
			return r
		case unicode.IsSpace(r):
			return ' '
		default:
			return unicode.ReplacementChar
		}
	}, text)
}

// Command is the command as one line of shell, fit to paste at a prompt.
func Command(command report.Command) string { return strings.Join(Words(command), " ") }

// Words are the words of Command.
func Words(command report.Command) []string {
	words := make([]string, len(command))
	for i, word := range command {
		words[i] = quote(word)
	}
	return words
}

// At a prompt, a "!" that is not part of "!=" expands history anywhere but in single quotes.
var bang = regexp.MustCompile(`!=?`)

func quote(word string) string {
	quoted, err := syntax.Quote(word, syntax.LangBash)
	switch {
	case err != nil || strings.HasPrefix(quoted, "$'"):
		return quoteBytes(word)
	case quoted[0] == '"':
		return bang.ReplaceAllStringFunc(quoted, func(match string) string {
			if match == "!" {
				return `"'!'"`
			}
			return match
		})
	case quoted == word && strings.Contains(word, "!"):
		return "'" + word + "'"
	default:
		return quoted
	}
}

// quoteBytes spells out in octal what syntax.Quote would write as \u, which bash 3.2 does not know.
func quoteBytes(word string) string {
	var out strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			out.WriteString(`\` + strconv.FormatInt(0o1000+int64(b), 8)[1:])
		} else {
			out.WriteByte(b)
		}
	}
	return "$'" + out.String() + "'"
}
