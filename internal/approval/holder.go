package approval

// TokenType is the token_type, and the Authorization scheme, of a token bound to h.
func (h Holder) TokenType() string {
	if h.DPoPKey != "" {
		return "DPoP"
	}
	return "Bearer"
}
