// Package template reads CloudFormation templates, in JSON or in YAML with short-form tags, and keeps only facts.
package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// CloudFormation itself takes at most 1 MB.
const (
	maxBytes = 4 << 20
	maxDepth = 200
	maxNodes = 2 << 20
)

// Errors never quote the template, which can hold secrets.
var (
	errSyntax   = errors.New("the template is neither JSON nor YAML, or has no Resources")
	errTooLarge = fmt.Errorf("the template is over the limits of %d MiB and %d levels of nesting", maxBytes>>20, maxDepth)
)

// Node is a scalar, a list or a mapping. Its methods accept nil, which stands for what is absent.
type Node struct {
	text   string
	items  []*Node
	fields map[string]*Node
}

// Get follows a path of keys.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		n = n.Fields()[key]
	}
	return n
}

// Text is a scalar as it was written, so that 1.30 stays 1.30.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.text
}

// Items are a list's.
func (n *Node) Items() []*Node {
	if n == nil {
		return nil
	}
	return n.items
}

// Fields are a mapping's.
func (n *Node) Fields() map[string]*Node {
	if n == nil {
		return nil
	}
	return n.fields
}

// Parse reads a template. Short-form tags become their long forms.
func Parse(body string) (*Node, error) {
	if len(body) > maxBytes {
		return nil, errTooLarge
	}
	body = strings.TrimPrefix(body, "\ufeff")
	b := &builder{}
	var root *Node
	if json.Valid([]byte(body)) {
		decoder := json.NewDecoder(strings.NewReader(body))
		decoder.UseNumber()
		root = b.fromJSON(decoder, 0)
	} else {
		var document yaml.Node
		if yaml.Unmarshal([]byte(body), &document) != nil || len(document.Content) == 0 {
			return nil, errSyntax
		}
		root = b.fromYAML(document.Content[0], 0)
	}
	switch {
	case b.exceeded:
		return nil, errTooLarge
	case root.Get("Resources") == nil:
		return nil, errSyntax
	}
	return root, nil
}

// builder counts nodes, since YAML aliases can make a small text a huge tree.
type builder struct {
	nodes    int
	exceeded bool
}

func (b *builder) room(depth int) bool {
	b.nodes++
	b.exceeded = b.exceeded || depth > maxDepth || b.nodes > maxNodes
	return !b.exceeded
}

func (b *builder) fromJSON(decoder *json.Decoder, depth int) *Node {
	token, err := decoder.Token()
	if err != nil || token == nil || !b.room(depth) {
		return nil
	}
	node := &Node{}
	switch token {
	case json.Delim('['):
		for !b.exceeded && decoder.More() {
			node.items = append(node.items, b.fromJSON(decoder, depth+1))
		}
	case json.Delim('{'):
		node.fields = map[string]*Node{}
		for !b.exceeded && decoder.More() {
			key := b.fromJSON(decoder, depth).Text()
			node.fields[key] = b.fromJSON(decoder, depth+1)
		}
	default:
		return &Node{text: fmt.Sprint(token)}
	}
	_, _ = decoder.Token() // The closing bracket of JSON that is known to be valid.
	return node
}

func (b *builder) fromYAML(y *yaml.Node, depth int) *Node {
	if !b.room(depth) {
		return nil
	}
	node := &Node{text: y.Value}
	switch y.Kind {
	case yaml.AliasNode:
		return b.fromYAML(y.Alias, depth+1)
	case yaml.SequenceNode:
		for _, item := range y.Content {
			node.items = append(node.items, b.fromYAML(item, depth+1))
		}
	case yaml.MappingNode:
		node.fields = map[string]*Node{}
		for i := 0; i+1 < len(y.Content); i += 2 {
			node.fields[y.Content[i].Value] = b.fromYAML(y.Content[i+1], depth+1)
		}
		node.merge()
	default:
	}
	switch function, short := strings.CutPrefix(y.Tag, "!"); {
	case !short || strings.HasPrefix(function, "!"):
		return node
	case function == "Ref":
		return &Node{fields: map[string]*Node{function: node}}
	default:
		return &Node{fields: map[string]*Node{"Fn::" + function: node}}
	}
}

// merge applies YAML's "<<" key.
func (n *Node) merge() {
	for _, base := range append([]*Node{n.fields["<<"]}, n.fields["<<"].Items()...) {
		for key, value := range base.Fields() {
			if _, set := n.fields[key]; !set {
				n.fields[key] = value
			}
		}
	}
	delete(n.fields, "<<")
}
