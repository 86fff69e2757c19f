// Package render writes a report as text, markdown, JSON or a script. Whatever the format, text from AWS stays text.
package render

import (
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

// Command is the command as one line of shell.
func Command(command report.Command) string {
	words := make([]string, len(command))
	for i, word := range command {
		words[i] = quote(word)
	}
	return strings.Join(words, " ")
}

func quote(word string) string {
	if strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return quoteBytes(word)
	}
	quoted, err := syntax.Quote(word, syntax.LangBash)
	// Pasted at a prompt, a "!" expands history anywhere but in single quotes.
	if err != nil || strings.Contains(word, "!") {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return quoted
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
