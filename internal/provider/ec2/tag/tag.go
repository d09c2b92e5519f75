// Package tag names the tags that tell whose an instance is, and which host it is to be.
package tag

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const prefix = "scoria:"

// An instance has these from its creation.
const (
	Cluster = prefix + "cluster"
	Batch   = prefix + "batch"
	Pool    = prefix + "pool"
	Queue   = prefix + "queue"
	Master  = prefix + "master"
)

// It gets these with its host. Name is for people, whose tools may change it.
const (
	Launch = prefix + "launch"
	Host   = prefix + "host"
	Name   = "Name"

	tokenParts = prefix + "token-parts"
)

// EC2's limits, in characters.
const (
	maxKey   = 128
	maxValue = 256
)

// MaxForSite leaves room for ours, with a token of 1,024 characters, among the 50 that an instance may have.
const MaxForSite = 37

// Set maps keys to values.
type Set map[string]string

// ForHost returns the tags that make an instance a host.
func ForHost(launch, name, token string) Set {
	tags := Set{Launch: launch, Host: name, Name: name}
	parts := slices.Collect(slices.Chunk([]rune(token), maxValue))
	for i, part := range parts {
		tags[tokenPart(i)] = string(part)
	}
	tags[tokenParts] = strconv.Itoa(len(parts))
	return tags
}

func tokenPart(index int) string { return prefix + "token-" + strconv.Itoa(index+1) }

// Token returns the join token, or "" if any of it is missing.
func (s Set) Token() string {
	parts, err := strconv.Atoi(s[tokenParts])
	if err != nil {
		return ""
	}
	var token strings.Builder
	for i := range parts {
		if s[tokenPart(i)] == "" {
			return ""
		}
		token.WriteString(s[tokenPart(i)])
	}
	return token.String()
}

// Ours reports whether a key is Scoria's.
func Ours(key string) bool { return strings.HasPrefix(key, prefix) }

// With any other key, an instance that has its tags in its metadata fails to launch.
var metadataKey = regexp.MustCompile(`^[A-Za-z0-9+=.,_:@-]+$`)

// CheckForSite says why a site may not add a tag, if it may not.
func CheckForSite(key, value string) error {
	switch {
	case !metadataKey.MatchString(key) || key == "." || key == ".." || key == "_index":
		return fmt.Errorf("instance metadata cannot hold the key %q; use letters, digits and + - = . , _ : @", key)
	case Ours(key) || key == Name || strings.HasPrefix(strings.ToLower(key), "aws:"):
		return fmt.Errorf("the key %q is reserved", key)
	case len(key) > maxKey || utf8.RuneCountInString(value) > maxValue:
		return fmt.Errorf("%q is too long: a key may have %d characters, and a value %d", key, maxKey, maxValue)
	}
	return nil
}
