package fcm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"

	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/exchange"
)

const (
	scope           = "https://www.googleapis.com/auth/firebase.messaging"
	defaultTokenURL = "https://oauth2.googleapis.com/token"
	newKey          = "generate a new private key under Service accounts in the Firebase project's settings"
)

// account trades a service account's key for access tokens.
type account struct {
	project string
	grant   jwt.Config
	vendor  exchange.Vendor

	current atomic.Pointer[oauth2.Token]
	// turn lets one sender fetch a token while the others wait, each to its own deadline.
	turn chan struct{}
}

func readAccount(credentials []byte, transport http.RoundTripper) (*account, error) {
	var file struct {
		Project  string `json:"project_id"`
		Email    string `json:"client_email"`
		Key      string `json:"private_key"`
		KeyID    string `json:"private_key_id"`
		TokenURL string `json:"token_uri"`
	}
	err := json.Unmarshal(credentials, &file)
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		// The library's own text may quote the key.
		line := 1 + bytes.Count(credentials[:min(broken.ByteOffset, int64(len(credentials)))], []byte("\n"))
		return nil, fmt.Errorf("is not valid JSON at line %d; use the file just as it was downloaded, or %s", line, newKey)
	}
	if err != nil || file.Project == "" || file.Email == "" || file.Key == "" {
		return nil, errors.New("is not a service account's key, which is JSON with project_id, client_email and private_key; " + newKey)
	}
	if !readable(file.Key) {
		return nil, errors.New("has a private_key that cannot be read; " + newKey)
	}
	return &account{
		project: file.Project, turn: make(chan struct{}, 1), vendor: exchange.Vendor{Name: "Google's token service", Transport: transport},
		grant: jwt.Config{
			Email: file.Email, PrivateKey: []byte(file.Key), PrivateKeyID: file.KeyID,
			Scopes: []string{scope}, TokenURL: cmp.Or(file.TokenURL, defaultTokenURL),
		},
	}, nil
}

func readable(key string) bool {
	block, _ := pem.Decode([]byte(key))
	if block == nil {
		return false
	}
	_, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		_, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	}
	return err == nil
}

// token returns an access token, and whether it was fetched just now.
func (a *account) token(ctx context.Context) (token *oauth2.Token, fresh bool, err error) {
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return nil, false, exchange.NoAnswer(a.vendor.Name, ctx.Err())
	}
	if token = a.current.Load(); token.Valid() {
		return token, false, nil
	}
	try := a.vendor.Begin(ctx)
	defer try.End()
	token, err = a.grant.TokenSource(context.WithValue(try.Context, oauth2.HTTPClient, try.Client())).Token()
	if err == nil && token.AccessToken != "" {
		a.current.Store(token)
		return token, true, nil
	}
	failure := try.Failure()
	if failure.Cause != push.Temporary {
		failure.Cause, failure.Fix = push.Misconfigured, "check this machine's clock; if it is right, "+newKey
	}
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		failure.Detail = string(refused.Body)
	}
	return nil, false, failure
}

func (a *account) forget(token *oauth2.Token) { a.current.CompareAndSwap(token, nil) }
