package client_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/argseal/argseal/argsealtest"
	"github.com/argseal/argseal/client"
)

// startServer stands in for a deployed server and a person who approves.
func startServer() *argsealtest.Server {
	server, err := argsealtest.New(`tools: {refund: {tier: tap}}`)
	if err != nil {
		log.Fatal(err)
	}
	server.Answer(argsealtest.Prompt.Approve)
	return server
}

func Example() {
	server, ctx := startServer(), context.Background()
	defer server.Close()

	c, err := client.New(client.Config{Server: server.URL, ID: server.ClientID, Secret: server.ClientSecret})
	if err != nil {
		log.Fatal(err)
	}
	refund := client.GuardFunc(client.Guard{Client: c, Tool: "refund"}, func(_ context.Context, held Refund) (string, error) {
		return fmt.Sprintf("Refunded %d on order %s.", held.Amount, held.Order), nil
	})

	args := Refund{Order: "A-1001", Amount: 40}
	approval, err := c.Ask(ctx, client.Request{User: "u1", Tool: "refund", Args: args})
	if approval.Outcome != client.Approved {
		fmt.Println(approval.Say, err)
		return
	}
	caller := client.Caller{Token: approval.Token, User: approval.User}
	fmt.Println(refund(ctx, caller, args))

	_, err = refund(ctx, caller, args)
	fmt.Println(client.Say(err))
	// Output:
	// Refunded 40 on order A-1001. <nil>
	// That has already been started, so I will not run it again.
}

func ExampleGuard_Handler() {
	server := startServer()
	defer server.Close()
	c := server.Client
	userOf := func(*http.Request) string { return "u1" }
	refunds := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })

	guard := client.Guard{Client: c, Tool: "refund", Tier: "tap"}
	route := guard.Handler(func(r *http.Request) (client.Caller, error) {
		return client.Caller{User: userOf(r)}, nil
	}, refunds)

	approval, _ := c.Ask(context.Background(), client.Request{User: "u1", Tool: "refund", Args: Refund{"A-1001", 40}})
	for _, body := range []string{`{"order":"A-1001","amount":400}`, `{"order":"A-1001","amount":40}`} {
		request, answer := httptest.NewRequest(http.MethodPost, "/refunds", strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+approval.Token)
		route.ServeHTTP(answer, request)
		fmt.Println(answer.Code, answer.Header().Values("WWW-Authenticate"))
	}
	// Output:
	// 401 [Bearer error="insufficient_user_authentication", acr_values="urn:argseal:tap"]
	// 200 []
}
