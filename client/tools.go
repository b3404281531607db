package client

import (
	"context"
	"strings"
)

// UsableTools returns those of the tools that this client can both request, with
// these scopes, and redeem. Every call of the others would be refused, so a
// runtime can leave them out of what it offers its model.
func (c *Client) UsableTools(ctx context.Context, tools, scopes []string) ([]string, error) {
	s, err := postJSON("/tools", struct {
		Tools []string `json:"tools"`
		Scope string   `json:"scope,omitempty"`
	}{tools, strings.Join(scopes, " ")})
	if err != nil {
		return nil, err
	}
	got, err := send[struct {
		Tools []struct {
			Name    string `json:"name"`
			Redeems bool   `json:"redeems"`
		} `json:"tools"`
	}](ctx, c, s)
	if err != nil {
		return nil, err
	}
	var usable []string
	for _, tool := range got.Tools {
		if tool.Redeems {
			usable = append(usable, tool.Name)
		}
	}
	return usable, nil
}
