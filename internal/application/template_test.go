package application

import (
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func always(value string) Lookup { return func(string) (string, error) { return value, nil } }

// awkward are values that would change the meaning of a request if they were pasted into it.
var awkward = []string{
	"db-0", "", " ", "a b", "a+b", "a/b", ".", "..", "../admin", "a?b=c", "a&b=c", "a#b", "%2F", "@host", `"`, `'`, `\`, `\x41`, `","admin":"yes`,
	"a\n", "a\r\nFLUSHALL\r\n", "\x00", "é\u2028", "{{secret.password}}",
}

func TestAValueIsNeverSearchedForTemplates(t *testing.T) {
	values := map[string]string{"pod.result": "{{secret.password}}", "secret.password": "hidden"}
	text, err := Expand("<{{ pod.result }}>", func(name string) (string, error) { return values[name], nil })
	require.NoError(t, err)
	assert.Equal(t, "<{{secret.password}}>", text)
}

func TestAValueStaysOneSegmentOrOneQueryValue(t *testing.T) {
	for _, value := range awkward {
		path, err := ExpandPath("/members/{{a}}/promote?to={{a}}&force=no", always(value))
		require.NoError(t, err)
		target, err := url.Parse("http://127.0.0.1" + path)
		require.NoError(t, err, value)
		segments := strings.Split(target.EscapedPath(), "/")
		require.Len(t, segments, 4, value)
		assert.NotContains(t, []string{".", ".."}, segments[2])
		segment, err := url.PathUnescape(segments[2])
		require.NoError(t, err)
		assert.Equal(t, value, segment)
		assert.Equal(t, url.Values{"to": {value}, "force": {"no"}}, target.Query())
	}
}

func TestAValueStaysOneWordOfWhatIsSent(t *testing.T) {
	for _, value := range awkward {
		sent, err := ExpandSend("AUTH {{a}}\r\n", always(value))
		require.NoError(t, err)
		word := strings.TrimSuffix(strings.TrimPrefix(sent, "AUTH "), "\r\n")
		if strings.HasPrefix(word, `"`) {
			assert.Regexp(t, `^"([ !#-\[\]-~]|\\x[0-9a-f]{2})*"$`, word)
			// Go reads these escapes as Redis does.
			word, err = strconv.Unquote(word)
			require.NoError(t, err, sent)
		} else {
			assert.Regexp(t, `^[^\s"'\\]+$`, word)
		}
		assert.Equal(t, value, word)
	}
}

func TestAnAddressIsSentWithoutQuotes(t *testing.T) {
	for _, address := range []string{"127.0.0.2", "::1", "db-0.db"} {
		sent, err := ExpandSend("FAILOVER TO {{a}} 6379", always(address))
		require.NoError(t, err)
		assert.Equal(t, "FAILOVER TO "+address+" 6379", sent)
	}
}

func TestAValueStaysAStringInJSON(t *testing.T) {
	body := func(text string) map[string]any {
		return map[string]any{"to": text, "list": []any{map[string]any{"name": "pod " + text}, 1.5, true, nil}}
	}
	for _, value := range append([]string{"7", "true", "null"}, awkward...) {
		template := body("{{a}}")
		filled, err := ExpandJSON(template, always(value))
		require.NoError(t, err)
		sent, err := json.Marshal(filled)
		require.NoError(t, err)
		var received map[string]any
		require.NoError(t, json.Unmarshal(sent, &received))
		assert.Equal(t, body(value), received)
		assert.Equal(t, body("{{a}}"), template, "the template is used again for the next pod")
	}
}

func TestAMissingValueFailsTheTemplate(t *testing.T) {
	missing := errors.New("missing")
	lookup := func(string) (string, error) { return "", missing }
	for _, expand := range []func(string, Lookup) (string, error){Expand, ExpandPath, ExpandSend} {
		_, err := expand("/{{a}}", lookup)
		assert.ErrorIs(t, err, missing)
	}
	_, err := ExpandJSON(map[string]any{"list": []any{"{{a}}"}}, lookup)
	assert.ErrorIs(t, err, missing)
}

func TestAMembersValues(t *testing.T) {
	member := Member{Name: "db-0", Address: "127.0.0.2", Result: []byte(`{"id": 18446744073709551615, "peers": [{"name": "db-1"}], "up": false, "note": "", "none": null}`)}
	for field, want := range map[string]string{
		"name": "db-0", "address": "127.0.0.2", "result.id": "18446744073709551615", "result.peers.0.name": "db-1",
		"result.peers.0": `{"name":"db-1"}`, "result.up": "false", "result.note": "",
	} {
		value, found := member.Value(field)
		assert.True(t, found, field)
		assert.Equal(t, want, value)
	}
	for _, field := range []string{"result.other", "result.none", "result.id.low", "result.peers.1", "result.peers.-1", "result.peers.name"} {
		_, found := member.Value(field)
		assert.False(t, found, field)
	}

	text, _ := Member{Result: []byte("member-7\r\n")}.Value("result")
	assert.Equal(t, "member-7", text)
	_, found := Member{Result: []byte("role:master")}.Value("result.role")
	assert.False(t, found)
	for _, field := range []string{"name", "address", "result", "result.id"} {
		_, found := Member{}.Value(field)
		assert.False(t, found, field)
	}
}
