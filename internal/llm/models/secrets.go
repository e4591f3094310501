package models

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A key is hidden by replacing it wherever it occurs. That is safe only for text that occurs nowhere else: with the
// password "postgres", it would damage every file, message and path that has the word. Such a password is no secret
// from anyone who can guess a word, so it is left alone.

const (
	minKeyLength = 8
	// A passphrase has at least this many words, and so does not turn up by chance.
	minPassphraseWords = 3
	// These are the lengths up to which letters count as a word, and digits as a number in a name or on their own.
	longestWord, longestSuffix, longestNumber = 15, 4, 10
)

var (
	// wordPattern splits text into words, in any usual letter case, and numbers.
	wordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\d+|[^-_. ]`) })
	// placeholderPattern matches what manuals tell users to enter for a server that checks no key.
	placeholderPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|[-_. ])(no|not|none|your|dummy|placeholder|change|changeme|replace|x{3,})($|[-_. ])`)
	})
	// pathPattern matches the name of a file that holds a key. Base64 can start with a slash too, but it mixes letter
	// case, and has no dots.
	pathPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(~/|\.\.?/|[A-Za-z]:[\\/]|/[a-z]+/|/Users/|/.*\.)`)
	})
)

// IsDistinctive reports whether a key is unlike ordinary text, so that it can be replaced wherever it occurs.
func IsDistinctive(key string) bool {
	if len(key) < minKeyLength || strings.Trim(key, key[:1]) == "" || pathPattern().MatchString(key) {
		return false
	}
	if isDigits(key) {
		return len(key) > longestNumber
	}
	words := wordPattern().FindAllString(key, -1)
	if last := len(words) - 1; last >= 0 && isDigits(words[last]) && len(words[last]) <= longestSuffix {
		words = words[:last] // as in "password123"
	}
	switch {
	case slices.ContainsFunc(words, func(word string) bool { return !isWordLike(word) }):
		return true
	case placeholderPattern().MatchString(key):
		return false
	}
	return len(words) >= minPassphraseWords || strings.HasPrefix(key, "sk-")
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// isWordLike accepts abbreviations such as "lm" and "vllm", and longer words that have enough vowels to be spoken.
func isWordLike(word string) bool {
	const longestAbbreviation, lettersPerVowel = 5, 5
	letters, vowels := 0, 0
	for _, r := range strings.ToLower(word) {
		letters++
		if strings.ContainsRune("aeiouy", r) || r > '~' {
			vowels++
		}
	}
	if letters < 2 || letters > longestWord || isDigits(word) {
		return false
	}
	return letters <= longestAbbreviation || vowels*lettersPerVowel >= letters
}

// addKeys makes Redact hide those of the keys that can be hidden without harm.
func (c *Catalog) addKeys(keys ...string) {
	for _, key := range keys {
		key = trimKey(key)
		// A password that is also the name of a folder must not take PATH or HOME away from commands.
		namesFolder := func(variable string) bool { return strings.Contains(c.getenv(variable), key) }
		if IsDistinctive(key) && !slices.ContainsFunc([]string{"PATH", "HOME", "USERPROFILE"}, namesFolder) {
			c.keys.add(key)
		}
	}
}
