package api

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// Client calls the API. It is safe for concurrent use. Its errors hold an *Error.
type Client struct {
	// Retrying, if set, is called each time that Submit tries again.
	Retrying func(waited time.Duration, cause error)

	http *http.Client
	base url.URL
	// It speaks for a user, or has a user's token, or neither.
	user, token string
	// impatient has it return a refusal by a busy daemon.
	impatient bool
}

// NewClient returns a client that makes its connections with dial.
func NewClient(dial func(context.Context) (net.Conn, error)) *Client {
	return newDialingClient(newDialingTransport(dial))
}

func newDialingClient(transport http.RoundTripper) *Client {
	return &Client{http: &http.Client{Transport: transport}, base: url.URL{Scheme: "http", Host: "localhost"}}
}

func newDialingTransport(dial func(context.Context) (net.Conn, error)) *http.Transport {
	transport := newTransport()
	transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) }
	return transport
}

// Remote returns a client of a master's --http address, such as "https://head:8443". The token
// is one of "scoria token user", and may be empty on loopback. A nil config trusts the system's authorities.
func Remote(address, token string, config *tls.Config) (*Client, error) {
	base, err := url.Parse(address)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" {
		return nil, Errorf(BadRequest, "%q is not an address such as https://head:8443", address)
	}
	transport := newTransport()
	transport.TLSClientConfig = config
	return &Client{http: &http.Client{Transport: transport}, base: *base, token: token}, nil
}

func newTransport() *http.Transport {
	return &http.Transport{
		DisableCompression:    true,
		MaxIdleConnsPerHost:   32,
		ResponseHeaderTimeout: retryFor, // a master that is frozen closes no connection
	}
}

// For returns a client that speaks for a user, as only a host may. See UserHeader.
func (c *Client) For(user string) *Client { return &Client{http: c.http, base: c.base, user: user} }

// Close closes the connections that are not in use.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// send returns the body of a successful response. With a request it is a POST.
func (c *Client) send(ctx context.Context, path string, query url.Values, request any) (io.ReadCloser, error) {
	try := func() (io.ReadCloser, error) {
		req, err := c.newRequest(ctx, path, query, request)
		if err != nil {
			return nil, err
		}
		return c.do(req)
	}
	if c.impatient {
		return try()
	}
	return whileBusy(ctx, try)
}

func (c *Client) newRequest(ctx context.Context, path string, query url.Values, request any) (*http.Request, error) {
	method := http.MethodGet
	body := io.Reader(nil)
	if request != nil {
		data, err := json.Marshal(request)
		if err != nil {
			return nil, Errorf(BadRequest, "%v", err)
		}
		if len(data) > MaxRequestBytes {
			return nil, Errorf(LimitExceeded, "The request is over the limit of %d MB", MaxRequestBytes>>20)
		}
		method = http.MethodPost
		body = bytes.NewReader(data)
	}
	target := url.URL{Scheme: c.base.Scheme, Host: c.base.Host, Path: "/api/v1/" + path, RawQuery: query.Encode()}
	if len(target.RawQuery) > MaxQueryBytes-4096 {
		return nil, Errorf(LimitExceeded, "The query is over the limit of %d MB; name fewer jobs", MaxQueryBytes>>20)
	}
	req, err := http.NewRequestWithContext(ctx, method, target.String(), body)
	if err != nil {
		return nil, Errorf(BadRequest, "%v", err)
	}
	if c.user != "" {
		req.Header.Set(UserHeader, url.QueryEscape(c.user))
	}
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	return req, nil
}

func (c *Client) do(req *http.Request) (io.ReadCloser, error) {
	response, err := c.http.Do(req)
	if err != nil {
		return nil, unanswered(errors.Unwrap(err))
	}
	if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusSwitchingProtocols {
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal := new(Error)
	if json.NewDecoder(response.Body).Decode(refusal) != nil || refusal.Code == "" {
		refusal = Errorf(Internal, "The daemon answered %q", response.Status)
	}
	if refusal.Code == TooManyRequests && response.Header.Get("Retry-After") != "" {
		return nil, fmt.Errorf("%w%w", refusal, errBusy)
	}
	return nil, refusal
}

func unanswered(cause error) error {
	if CodeOf(cause) != "" {
		return cause
	}
	return fmt.Errorf("%w: %w", Errorf(Unavailable, "The daemon did not answer in full"), cause)
}

func call[T any](ctx context.Context, c *Client, path string, query url.Values, request any) (answer T, err error) {
	body, err := c.send(ctx, path, query, request)
	if err != nil {
		return answer, err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err == nil {
		err = json.Unmarshal(data, &answer)
	}
	if err != nil {
		return answer, unanswered(err)
	}
	return answer, nil
}
