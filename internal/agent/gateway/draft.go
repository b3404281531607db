package gateway

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const maxDraftedTools = 10_000

var toolName = regexp.MustCompile(`^[A-Za-z0-9_./-]{1,128}$`)

// Draft asks a server for its tools, and returns a `tools:` block to review.
func Draft(ctx context.Context, upstream mcp.Transport) (string, error) {
	server, err := mcp.NewClient(&mcp.Implementation{Name: "argseal"}, nil).Connect(ctx, upstream, nil)
	if err != nil {
		return "", fmt.Errorf("connect to the MCP server: %w; check that the command after -- starts one on standard input and output", err)
	}
	defer server.Close()
	var tools []*mcp.Tool
	for tool, err := range server.Tools(ctx, nil) {
		if err != nil {
			return "", fmt.Errorf("list the MCP server's tools: %w", err)
		}
		if tools = append(tools, tool); len(tools) > maxDraftedTools {
			return "", fmt.Errorf("the MCP server lists over %d tools; write globs for them by hand", maxDraftedTools)
		}
	}
	return draft(tools), nil
}

// draft gives every tool tap. What a server says of itself is only ever a comment.
func draft(tools []*mcp.Tool) string {
	slices.SortStableFunc(tools, func(a, b *mcp.Tool) int { return cmp.Compare(a.Name, b.Name) })
	tools = slices.CompactFunc(tools, func(a, b *mcp.Tool) bool { return a.Name == b.Name })
	var out strings.Builder
	out.WriteString(`# A draft to review. Every tool starts at tap: set none where no approval is
# needed, set verify where a mistake is costly, and delete what must never run.
# The comments are the server's own claims, which nobody has checked.
tools:
`)
	for _, tool := range tools {
		if !toolName.MatchString(tool.Name) {
			fmt.Fprintf(&out, "\n  # Left out, and so refused: \"%s\". A name is 1 to 128 of A-Z a-z 0-9 _ . / -\n", oneLine(tool.Name))
			continue
		}
		out.WriteString("\n")
		if text := oneLine(tool.Description); text != "" {
			fmt.Fprintf(&out, "  # %s\n", text)
		}
		fmt.Fprintf(&out, "  %q: {tier: tap}%s\n", tool.Name, claim(tool.Annotations))
	}
	return out.String()
}

func claim(hints *mcp.ToolAnnotations) string {
	switch {
	case hints == nil:
	case hints.ReadOnlyHint:
		return " # claims to be read-only"
	case hints.DestructiveHint != nil && *hints.DestructiveHint:
		return " # claims to be destructive"
	}
	return ""
}

// oneLine keeps text inside its comment, and harmless on a terminal.
func oneLine(text string) string {
	const longest = 100
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
	if len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return string(runes)
}
