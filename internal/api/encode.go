package api

import "encoding/json"

// MustMarshal encodes a mark or a patch. It is for values that cannot fail to encode: those of our own types, and
// those that were decoded from JSON. Upstream's function of this name would link a gRPC gateway into every plugin.
func MustMarshal(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
