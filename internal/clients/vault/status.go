package vault

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/gatehouse-desk/gatehouse/internal/clients"
)

// State is the condition of the node that answered.
type State string

// The states.
const (
	Active             State = "active"
	Standby            State = "standby"
	PerformanceStandby State = "performance standby"
	RecoverySecondary  State = "disaster-recovery secondary"
	Sealed             State = "sealed"
	Uninitialised      State = "uninitialised"
)

// The health check's own status codes.
const (
	StatusRecoverySecondary  = 472
	StatusPerformanceStandby = 473
)

// Health is a node's account of itself.
type Health struct {
	State       State  `json:"-"`
	Initialized *bool  `json:"initialized"`
	Version     string `json:"version"`
	Cluster     string `json:"cluster_name"`
}

// Health asks how the node is. It needs no token.
func (c Client) Health(ctx context.Context) (Health, error) {
	reply, err := c.root().send(ctx, clients.Request{Method: http.MethodGet, Path: "sys/health", Once: true})
	if refusal, ok := errors.AsType[*Error](err); ok {
		reply = clients.Reply{Status: refusal.Status, Body: refusal.Body}
	}
	health := Health{State: map[int]State{
		http.StatusOK:                 Active,
		http.StatusTooManyRequests:    Standby,
		StatusRecoverySecondary:       RecoverySecondary,
		StatusPerformanceStandby:      PerformanceStandby,
		http.StatusNotImplemented:     Uninitialised,
		http.StatusServiceUnavailable: Sealed,
	}[reply.Status]}
	// A proxy's 503 or a rate limit's 429 has the same status, but not the body.
	if health.State != "" && reply.Decode(&health) == nil && health.Initialized != nil {
		return health, nil
	}
	if err == nil {
		err = clients.ErrBadReply
	}
	return Health{}, err
}

// SealStatus says how far unsealing has come.
type SealStatus struct {
	Sealed    bool `json:"sealed"`
	Threshold int  `json:"t"`
	Shares    int  `json:"n"`
	Progress  int  `json:"progress"`
}

// SealStatus needs no token.
func (c Client) SealStatus(ctx context.Context) (SealStatus, error) {
	var status SealStatus
	err := c.root().bare(ctx, clients.Request{Method: http.MethodGet, Path: "sys/seal-status"}, &status)
	return status, err
}

// Unseal offers one key share. It needs no token.
func (c Client) Unseal(ctx context.Context, share string) (SealStatus, error) {
	var status SealStatus
	req := clients.Request{Method: http.MethodPut, Path: "sys/unseal", JSON: map[string]string{"key": share}}
	err := c.root().bare(ctx, req, &status)
	return status, err
}

// ResetUnseal discards the shares offered so far.
func (c Client) ResetUnseal(ctx context.Context) error {
	return c.root().post(ctx, "sys/unseal", map[string]bool{"reset": true}, nil)
}

// Seal makes the service refuse everything until it is unsealed.
func (c Client) Seal(ctx context.Context) error {
	return c.root().post(ctx, "sys/seal", struct{}{}, nil)
}

// root is for the routes that exist only outside every namespace.
func (c Client) root() Client {
	c.namespace = ""
	return c
}

// Help is a path's description of itself.
type Help struct {
	Text    string `json:"help"`
	OpenAPI struct {
		Paths map[string]struct {
			Description string `json:"description"`
		} `json:"paths"`
	} `json:"openapi"`
}

// Help asks an API path to describe itself.
func (c Client) Help(ctx context.Context, path string) (Help, error) {
	var help Help
	err := c.bare(ctx, clients.Request{Method: http.MethodGet, Path: path, Query: url.Values{"help": {"1"}}}, &help)
	return help, err
}
