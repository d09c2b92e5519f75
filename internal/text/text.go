// Package text owns the places where text crosses a boundary: from a
// file's bytes, onto a screen, and into a shell's command line.
//
// Every bsub loads it, so it does no work at start-up.
package text

import (
	"io"
	"strings"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decoder drops a byte-order mark, and converts the UTF-16 that one announces. All other bytes stay as they are.
func decoder() transform.Transformer { return encoding.BOMOverride(transform.Nop) }

// Decode returns the text of a file.
func Decode(content []byte) string {
	decoded, _, _ := transform.Bytes(decoder(), content) // damaged UTF-16 becomes U+FFFD, and is no error
	return string(decoded)
}

// NewReader is Decode for a stream.
func NewReader(file io.Reader) io.Reader { return transform.NewReader(file, decoder()) }

// IsUTF16 reports whether Decode would convert a file.
func IsUTF16(content []byte) bool {
	head := content[:min(len(content), 2)]
	_, err := encoding.UTF16(encoding.LittleEndian, encoding.ExpectBOM).NewDecoder().Bytes(head)
	return err == nil
}

// Unquote drops one pair of quotes around a setting's value. It knows no escapes.
func Unquote(value string) string {
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		return value[1:last]
	}
	return value
}

// ShellQuote returns a line that a shell splits into exactly these words. A plain word gets no quotes,
// since a job starter may put it within quotes of its own.
func ShellQuote(words ...string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_/.+-"
	quoted := make([]string, len(words))
	for i, word := range words {
		if word == "" || strings.Trim(word, plain) != "" {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " ")
}

// Convert returns the words as another type of string. The result is never nil.
func Convert[To, From ~string](words []From) []To {
	converted := make([]To, len(words))
	for i, word := range words {
		converted[i] = To(word)
	}
	return converted
}

// ScaleSize takes an amount of the first unit, and gives it in the largest of which it is at least one.
// Each unit is 1024 of the one before.
func ScaleSize(amount float64, units ...string) (scaled float64, unit string) {
	for ; amount >= 1024 && len(units) > 1; amount /= 1024 {
		units = units[1:]
	}
	return amount, units[0]
}
