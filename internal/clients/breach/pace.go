package breach

import (
	"context"
	"sync"
	"time"
)

const (
	// lowestRpm is the smallest plan's, and holds until the real one is known.
	lowestRpm = 10
	// stealerInterval is a guess on the safe side: the vendor says only that
	// this limit is much lower than a plan's.
	stealerInterval = 15 * time.Second
	// longestWait is the longest Retry-After that a call sits out.
	longestWait = time.Minute
)

// intervalFor leaves a tenth of the limit unused, as a margin for clock skew.
func intervalFor(rpm int) time.Duration { return time.Minute / time.Duration(rpm) * 10 / 9 }

// pace spaces calls evenly. Unlike a token bucket it can be put on hold, so
// that one caller's Retry-After stops the others too.
type pace struct {
	mu       sync.Mutex
	interval time.Duration
	last     time.Time // the latest turn given out
	held     time.Time
}

// wait blocks until it is the caller's turn. If that would be after the
// context's deadline, it fails at once and takes no turn.
func (p *pace) wait(ctx context.Context) (turn time.Time, err error) {
	p.mu.Lock()
	now := time.Now()
	turn = now.Add(max(0, p.last.Add(p.interval).Sub(now), p.held.Sub(now)))
	if deadline, ok := ctx.Deadline(); (ok && turn.After(deadline)) || p.held.Sub(now) > longestWait {
		p.mu.Unlock()
		return turn, ErrPaced
	}
	p.last = turn
	p.mu.Unlock()
	select {
	case <-time.After(turn.Sub(now)):
		return turn, nil
	case <-ctx.Done():
		return turn, ctx.Err()
	}
}

// giveBack frees a turn that the service never saw, unless a later one is out.
func (p *pace) giveBack(turn time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.last.Equal(turn) {
		p.last = turn.Add(-p.interval)
	}
}

func (p *pace) hold(wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until := time.Now().Add(wait); until.After(p.held) {
		p.held = until
	}
}

// follow adopts a plan's limit, unless the client is unpaced.
func (p *pace) follow(rpm int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.interval > 0 && rpm > 0 {
		p.interval = intervalFor(rpm)
	}
}
