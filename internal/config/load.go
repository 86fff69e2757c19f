package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"stackdiag/internal/textfile"
)

// The limits are far above real use: a thousand accounts take about 150 KiB, 20,000 values and six levels.
const (
	maxBytes  = 2 << 20
	maxValues = 500_000
	maxDepth  = 32
	maxFaults = 10
)

// Load reads and checks a config file. Its error has a line for each fault.
func Load(path string) (*Config, error) {
	data, err := textfile.Read(path, maxBytes)
	if err != nil {
		return nil, fmt.Errorf("reading the config: %w", err)
	}
	return parse(path, data)
}

func parse(path string, data []byte) (*Config, error) {
	var r reader
	cfg := Default()
	if root := r.document(data); root != nil {
		r.config(value{Node: root}, cfg)
	} else {
		cfg.Blank = true
	}
	if len(r.faults) == 0 {
		return cfg, nil
	}
	slices.SortStableFunc(r.faults, func(a, b fault) int { return a.line - b.line })
	var errs []error
	for _, f := range slices.Compact(r.faults) {
		if len(errs) == maxFaults {
			errs = append(errs, fmt.Errorf("%s: and more faults further down", path))
			break
		}
		errs = append(errs, fmt.Errorf("%s:%d: %s", path, f.line, f.cause))
	}
	return nil, errors.Join(errs...)
}

// document is the root of the file's one YAML document, or nil if it is empty or at fault.
func (r *reader) document(data []byte) *yaml.Node {
	lines := strings.Split(string(data), "\n")
	if i := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) }); i >= 0 {
		r.faults = append(r.faults, fault{i + 1, "this line is not UTF-8; save the file as UTF-8"})
		return nil
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			r.faults = append(r.faults, syntaxFault(err, lines))
			return nil
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			r.faults = append(r.faults, fault{document.Line, "a second YAML document starts here; remove the --- and merge the two"})
			return nil
		default:
			root = document.Content[0]
			if budget := maxValues; !r.withinLimits(root, 0, &budget) {
				return nil
			}
		}
	}
}

// withinLimits follows aliases, so it also stops one that holds itself or multiplies.
func (r *reader) withinLimits(node *yaml.Node, depth int, budget *int) bool {
	*budget--
	switch {
	case depth > maxDepth:
		r.fail(value{Node: node}, "the config nests deeper than the limit of %d levels", maxDepth)
		return false
	case *budget < 0:
		r.fail(value{Node: node}, "with its aliases expanded, the config exceeds the limit of %d values", maxValues)
		return false
	case node.Alias != nil:
		return r.withinLimits(node.Alias, depth+1, budget)
	}
	return !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !r.withinLimits(child, depth+1, budget) })
}

var (
	syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	// The parser's own words for these slips do not lead to them, and its line is often that of the enclosing block.
	commonSlips = []struct {
		sign *regexp.Regexp
		cure string
	}{
		{regexp.MustCompile("^```"), "this line is a Markdown fence; remove it and its partner"},
		{regexp.MustCompile(`^ *\t\s*[^\s#]`), "this line is indented with a tab; use spaces"},
		{regexp.MustCompile(`^[^#"']*\x{a0}`), "this line holds a non-breaking space; retype it with plain spaces"},
		{regexp.MustCompile(`^[^#"']*: +\*(\W|$)`), `put a pattern that starts with * in quotes, as in "*-prod"`},
	}
)

func syntaxFault(err error, lines []string) fault {
	parts := syntaxError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	for _, slip := range commonSlips {
		if i := slices.IndexFunc(lines, slip.sign.MatchString); i >= 0 {
			return fault{i + 1, slip.cure}
		}
	}
	if _, anchor, unknown := strings.Cut(parts[2], "unknown anchor '"); unknown {
		alias := "*" + strings.TrimSuffix(anchor, "' referenced")
		line = 1 + slices.IndexFunc(lines, func(text string) bool { return strings.Contains(text, alias) })
		return fault{max(line, 1), fmt.Sprintf("%.60q names no anchor; if it is a pattern, put it in quotes", alias)}
	}
	return fault{max(line, 1), "this is not valid YAML, here or just below: " + parts[2]}
}
