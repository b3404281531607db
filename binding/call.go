package binding

import "github.com/go-json-experiment/json/jsontext"

// Call is a tool's name and arguments.
type Call struct {
	Tool string `json:"tool"`
	// Args is in canonical form, and ArgsHash is its hash.
	Args     jsontext.Value `json:"args"`
	ArgsHash string         `json:"args_hash"`
	Version  string         `json:"version,omitzero"`
	Resource string         `json:"resource,omitzero"`
	Revision string         `json:"resource_revision,omitzero"`
	// Inline is set if the client wrote the tool's name as the detail's type,
	// with the arguments beside it. It is answered in the same shape.
	Inline bool `json:"inline,omitzero"`
}

// Same reports whether two calls are one and the same. Plain CIBA has no call.
func (c *Call) Same(other *Call) bool {
	if c == nil || other == nil {
		return c == other
	}
	return c.Tool == other.Tool && c.ArgsHash == other.ArgsHash &&
		c.Version == other.Version && c.Resource == other.Resource && c.Revision == other.Revision
}
