package main

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"time"
)

// replyTrap is an HTTP proxy that can keep a server's word of success from its client. It hangs up
// where other proxies would answer 502.
type replyTrap struct {
	address string
	bait    atomic.Pointer[replyBait]
}

type replyBait struct {
	matches func(*http.Request) bool
	kill    func()
	done    chan struct{}
}

// newReplyTrap serves until ctx ends.
func newReplyTrap(ctx context.Context, server string) (*replyTrap, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	t := &replyTrap{address: listener.Addr().String()}
	proxy := &httputil.ReverseProxy{
		Rewrite:        func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: server}) },
		Transport:      &http.Transport{MaxIdleConnsPerHost: 16},
		ModifyResponse: t.inspect,
		ErrorHandler:   func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		ErrorLog:       log.New(io.Discard, "", 0),
	}
	front := &http.Server{Handler: proxy, ReadHeaderTimeout: time.Minute}
	go func() { _ = front.Serve(listener) }() // It ends when it is closed.
	context.AfterFunc(ctx, func() { _ = front.Close() })
	return t, nil
}

func (t *replyTrap) inspect(reply *http.Response) error {
	bait := t.bait.Load()
	if bait == nil || reply.StatusCode >= http.StatusMultipleChoices || !bait.matches(reply.Request) || !t.bait.CompareAndSwap(bait, nil) {
		return nil
	}
	defer close(bait.done)
	bait.kill()
	return errors.New("the reply is caught")
}

// catch waits until a request that matches has succeeded, and calls kill in place of passing the reply on.
func (t *replyTrap) catch(ctx context.Context, matches func(*http.Request) bool, kill func()) error {
	bait := &replyBait{matches, kill, make(chan struct{})}
	t.bait.Store(bait)
	defer t.bait.Store(nil)
	select {
	case <-bait.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
