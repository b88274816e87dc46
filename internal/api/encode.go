package api

import (
	"encoding/json"
	"hash/fnv"
	"strconv"
)

// MustMarshal encodes a mark or a patch. It is for values that cannot fail to encode: those of our own types, and
// those that were decoded from JSON. Upstream's function of this name would link a gRPC gateway into every plugin.
func MustMarshal(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// Digest is a short hash that fits in a name or a label. Its values are stored in clusters, so they must never change.
func Digest(data []byte) string {
	hash := fnv.New64a()
	hash.Write(data)
	return strconv.FormatUint(hash.Sum64(), 36)
}
