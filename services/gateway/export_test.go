package gateway

// SetLimits changes the limits on a request's body, so that tests can pass them quickly.
func (g *Gateway) SetLimits(bytes int64, rows int) { g.limits = limits{bytes, rows} }

// SetBudgets changes the memory that requests share.
func (g *Gateway) SetBudgets(bodies, checks int64) {
	g.bodies, g.checks = newBudget(bodies, g.bodies.users), newBudget(checks, g.checks.users)
}

// HoldBody stands for a request that has sent so many bytes.
func (g *Gateway) HoldBody(bytes int64) (release func(), err error) {
	held := &share{budget: g.bodies}
	return held.release, held.grow(bytes)
}
