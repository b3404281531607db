package ciba

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/argseal/argseal/ciba/clientauth"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/tokens/jwt"
)

// host lends the provider's clients, users and keys to a tenant.
type host struct {
	storage  op.Storage
	issuer   string
	findUser func(ctx context.Context, hint string) (*oidc.UserInfo, error)
}

// within gives a context what op gives those of its own calls to the storage.
func (h *host) within(ctx context.Context) context.Context {
	return op.ContextWithIssuer(ctx, h.issuer)
}

// outage returns err if it shows that the storage could not answer. op has no
// error for "not found", so any other error is taken for a no, as op takes it.
func outage(err error) error {
	problem, _ := errors.AsType[*oidc.Error](err)
	if _, network := errors.AsType[net.Error](err); network || errors.Is(err, context.Canceled) || problem != nil && problem.ErrorType == oidc.ServerError {
		return fmt.Errorf("ask the provider's storage: %w", err)
	}
	return nil
}

func (h *host) client(ctx context.Context, id string, listed *config.Client) (*clientauth.Provided, error) {
	theirs, err := h.storage.GetClientByClientID(h.within(ctx), id)
	if err != nil {
		return nil, outage(err)
	}
	if listed == nil && !slices.Contains(theirs.GrantTypes(), GrantType) {
		return nil, nil
	}
	client := config.Client{ID: id, Name: id, AuthMethod: config.ByProvider, Delivery: config.Poll, UpstreamClientID: id}
	if listed != nil {
		client = *listed
	}
	if len(client.Scopes) == 0 {
		client.ProviderScope = func(scope string) bool {
			return slices.Contains([]string{oidc.ScopeProfile, oidc.ScopeEmail, oidc.ScopePhone}, scope) || theirs.IsScopeAllowed(scope)
		}
	}
	provided := &clientauth.Provided{Client: &client, Keys: clientKeys{h, id}}
	switch theirs.AuthMethod() {
	case oidc.AuthMethodPrivateKeyJWT:
		provided.Asserts = true
	case oidc.AuthMethodBasic, oidc.AuthMethodPost:
		provided.HasSecret = func(ctx context.Context, secret string) (bool, error) {
			err := h.storage.AuthorizeClientIDSecret(h.within(ctx), id, secret)
			return err == nil, outage(err)
		}
	}
	return provided, nil
}

type clientKeys struct {
	host   *host
	client string
}

func (k clientKeys) Signed(ctx context.Context, t *jwt.Token) (bool, error) {
	key, err := k.host.storage.GetKeyByIDAndClientID(k.host.within(ctx), t.Header.KeyID, k.client)
	return err == nil && key != nil && t.SignedBy(*key), outage(err)
}

func (h *host) user(ctx context.Context, hint string) (*person.User, error) {
	info, err := h.findUser(h.within(ctx), hint)
	if err != nil || info == nil || info.Subject == "" {
		return nil, err
	}
	user := &person.User{ID: info.Subject, Name: info.Name, TimeZone: info.Zoneinfo}
	if tag := info.Locale.Tag(); !tag.IsRoot() {
		user.Locale = tag.String()
	}
	if info.EmailVerified {
		user.Email = info.Email
	}
	if info.PhoneNumberVerified {
		user.Phone = info.PhoneNumber
	}
	return user, nil
}
