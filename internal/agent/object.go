package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"skillpkg/internal/jsontext"
)

// An object is a JSON object that keeps its order, and the spelling of every
// key and value that is not replaced.
type object []member

type member struct {
	key           string
	rawKey, value json.RawMessage
}

var errNotObject = errors.New("it is not a JSON object")

func parseObject(data []byte) (object, error) {
	if !utf8.Valid(data) {
		return nil, errors.New("its encoding is not UTF-8")
	}
	if !json.Valid(data) {
		return nil, cmp.Or(jsontext.Decode(data, new(json.RawMessage)), errNotObject)
	}
	parsed, err := hujson.Parse(data)
	top, isObject := parsed.Value.(*hujson.Object)
	if err != nil || !isObject {
		return nil, errNotObject
	}
	var members object
	for _, m := range top.Members {
		key := m.Name.Value.(hujson.Literal)
		members = append(members, member{key.String(), json.RawMessage(key), data[m.Value.StartOffset:m.Value.EndOffset]})
	}
	return members, nil
}

// index finds the last member with a key, which is the one that counts.
func (o object) index(key string) int {
	for i, m := range slices.Backward(o) {
		if m.key == key {
			return i
		}
	}
	return -1
}

func (o object) get(key string) json.RawMessage {
	if i := o.index(key); i >= 0 {
		return o[i].value
	}
	return nil
}

// text returns a string's content, a number or boolean as written, or "".
func (o object) text(key string) string {
	value := o.get(key)
	var text string
	if json.Unmarshal(value, &text) != nil && !bytes.ContainsAny(value, "{[") {
		return string(value)
	}
	return text
}

func (o *object) set(key string, value json.RawMessage) {
	if i := o.index(key); i >= 0 {
		(*o)[i].value = value
		return
	}
	*o = append(*o, member{key, jsontext.Encode(key), value})
}

func (o *object) remove(key string) {
	*o = slices.DeleteFunc(*o, func(m member) bool { return m.key == key })
}

func (o object) json() json.RawMessage {
	members := make([][]byte, len(o))
	for i, m := range o {
		members[i] = slices.Concat(m.rawKey, []byte(":"), m.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

// truthy reports whether Python takes a JSON value for true.
func truthy(value json.RawMessage) bool {
	if number, err := strconv.ParseFloat(string(value), 64); err == nil {
		return number != 0
	}
	if bytes.HasPrefix(value, []byte("{")) || bytes.HasPrefix(value, []byte("[")) {
		return len(bytes.TrimSpace(value[1:len(value)-1])) > 0
	}
	return !slices.Contains([]string{"", "null", "false", `""`}, string(value))
}
