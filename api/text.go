package api

import (
	"encoding/json"
	"unicode/utf8"
)

// Text is what a user typed or a file held, byte for byte. In JSON it is a
// string or, if it is not valid UTF-8, {"base64": "..."}.
type Text string

type binaryText struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON implements json.Marshaler.
func (t Text) MarshalJSON() ([]byte, error) {
	if isPlain(t) {
		return append(append(append(make([]byte, 0, len(t)+2), '"'), t...), '"'), nil
	} else if utf8.ValidString(string(t)) {
		return json.Marshal(string(t))
	}
	return json.Marshal(binaryText{[]byte(t)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	if last := len(data) - 1; last > 0 && data[0] == '"' && data[last] == '"' && isPlain(data[1:last]) {
		*t = Text(data[1:last])
		return nil
	} else if len(data) == 0 || data[0] != '{' {
		return json.Unmarshal(data, (*string)(t))
	}
	var binary binaryText
	err := json.Unmarshal(data, &binary)
	*t = Text(binary.Base64)
	return err
}

// isPlain reports whether JSON has the text as it is. Most is, and package json takes
// several times as long to see that.
func isPlain[T Text | []byte](text T) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}
