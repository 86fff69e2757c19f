package fact

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
)

// ID is an identifier that AWS generates, such as sg-0123. Ids reach commands and queries, where quoting would not
// stop "-x" or "file://x" from meaning something, so a snapshot accepts only well-formed ones.
type ID string

// ARN is an Amazon Resource Name. A snapshot accepts only well-formed ones.
type ARN string

var (
	idPattern      = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-zA-Z0-9]+)+$`)
	arnPattern     = regexp.MustCompile(`^arn:[a-z-]+:[a-z0-9-]+:[a-z0-9-]*:[a-z0-9-]*:[!-~]+$`)
	accountPattern = regexp.MustCompile(`^\d{12}$`)
)

// Valid reports whether the id is well formed.
func (id ID) Valid() bool { return len(id) <= 255 && idPattern.MatchString(string(id)) }

// Is reports whether the id is well formed and of the kind that prefix names, such as "sg".
func (id ID) Is(prefix string) bool { return strings.HasPrefix(string(id), prefix+"-") && id.Valid() }

// Valid reports whether the ARN is well formed.
func (a ARN) Valid() bool { return len(a) <= 2048 && arnPattern.MatchString(string(a)) }

func (a ARN) field(index int) string {
	if fields := strings.SplitN(string(a), ":", 6); len(fields) == 6 {
		return fields[index]
	}
	return ""
}

// Partition is the ARN's partition, such as "aws".
func (a ARN) Partition() string { return a.field(1) }

// Service is the ARN's service, such as "lambda".
func (a ARN) Service() string { return a.field(2) }

// Region is the ARN's region, empty for a global resource.
func (a ARN) Region() string { return a.field(3) }

// Account is the ARN's account number.
func (a ARN) Account() string { return a.field(4) }

// Resource is what follows the account number.
func (a ARN) Resource() string { return a.field(5) }

// checkIDs finds a malformed ID or ARN anywhere in a fact.
func checkIDs(v reflect.Value) error {
	switch v.Kind() {
	case reflect.String:
		text := v.String()
		if text != "" && (v.Type() == reflect.TypeFor[ID]() && !ID(text).Valid() || v.Type() == reflect.TypeFor[ARN]() && !ARN(text).Valid()) {
			return fmt.Errorf("%.80q is not a well-formed id", text)
		}
	case reflect.Pointer:
		return checkIDs(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if err := checkIDs(v.Field(i)); err != nil {
				return err
			}
		}
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			if err := checkIDs(item); err != nil {
				return err
			}
		}
	default:
	}
	return nil
}
