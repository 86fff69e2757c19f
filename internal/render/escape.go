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

// Command is the command as one line of shell, fit to paste at a prompt.
func Command(command report.Command) string { return strings.Join(Words(command), " ") }

// Words are the words of Command.
func Words(command report.Command) []string {
	words := make([]string, len(command))
	for i, word := range command {
		words[i] = quote(word)
		// At a prompt, though not in a script, a "!" expands history even inside double quotes.
		if strings.Contains(word, "!") && !strings.HasPrefix(words[i], "$'") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return words
}

// scriptCommand is the command as one line of a script, where queries are easier to read in double quotes.
func scriptCommand(command report.Command) string {
	words := make([]string, len(command))
	for i, word := range command {
		words[i] = quote(word)
	}
	return strings.Join(words, " ")
}

func quote(word string) string {
	quoted, err := syntax.Quote(word, syntax.LangBash)
	if err != nil || strings.HasPrefix(quoted, "$'") {
		return quoteBytes(word)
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
