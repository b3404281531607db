package mint

import (
	"crypto/sha256"
	"sync/atomic"

	"github.com/argseal/argseal/tokens"
)

// recent remembers the latest access tokens that this node signed. Most come
// back within seconds, and the very bytes that it signed need no check of the
// signature, which would cost more than the rest of a redemption.
type recent [256]atomic.Pointer[minted]

type minted struct {
	digest [sha256.Size]byte
	keyID  string
	claims tokens.Claims
}

func (r *recent) add(token, keyID string, claims *tokens.Claims) {
	digest := sha256.Sum256([]byte(token))
	r[digest[0]].Store(&minted{digest, keyID, *claims})
}

func (r *recent) find(token string) *minted {
	digest := sha256.Sum256([]byte(token))
	if found := r[digest[0]].Load(); found != nil && found.digest == digest {
		return found
	}
	return nil
}
