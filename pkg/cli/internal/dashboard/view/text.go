package view

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sentence turns a message, such as an error's, into a sentence that is safe to show.
func Sentence(message string) string { return clause(message) + "." }

// startsWithName matches a first word that is an object's or a field's name, as in "db-1 has crashed" or "east: waiting".
var startsWithName = regexp.MustCompile(`^[a-z]*[\d./:-]`)

// clause is a Sentence without its full stop.
func clause(message string) string {
	message = strings.TrimRight(withoutCredentials(message), ". \n")
	first, size := utf8.DecodeRuneInString(message)
	if size == 0 || startsWithName.MatchString(message) {
		return message
	}
	return string(unicode.ToUpper(first)) + message[size:]
}

const hidden = "(hidden)"

var (
	userInURL  = regexp.MustCompile(`(://)[^/\s"]+@`)
	queryInURL = regexp.MustCompile(`(://[^\s"?]+\?)[^\s"]+`)
	// providerError is how an AnalysisRun's message quotes a metric provider, which may quote a Secret's value in turn.
	// The controller repeats that message in events and in the Rollout's status.
	providerError = regexp.MustCompile(`(?s):? "?Error Message: .*`)
)

// withoutCredentials makes a message from the cluster safe to show.
func withoutCredentials(message string) string {
	return withVisibleControls(withoutURLCredentials(providerError.ReplaceAllString(message, "")))
}

// control matches the characters, other than tabs and line feeds, that are not seen or that reorder those around them.
var control = regexp.MustCompile(`[^\P{Cc}\t\n]|[\p{Cf}\p{Zl}\p{Zp}]`)

func withVisibleControls(text string) string {
	return control.ReplaceAllStringFunc(text, func(character string) string { return strings.Trim(strconv.QuoteToASCII(character), `"`) })
}

func withoutURLCredentials(text string) string {
	return queryInURL.ReplaceAllString(userInURL.ReplaceAllString(text, "${1}"+hidden+"@"), "${1}"+hidden)
}

func counted[N int | int32](count N, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

func bracketed(text, detail string) string {
	if detail == "" {
		return text
	}
	return text + " (" + withoutCredentials(detail) + ")"
}
