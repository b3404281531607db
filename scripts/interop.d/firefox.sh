# Firefox answers a card that needs no passkey.
have firefox-esr || install_packages firefox-esr
go test -tags interop -count=1 -v ./e2e/interop/firefox
