//go:build !linux

package gateway

func hideFromChildren() {}
