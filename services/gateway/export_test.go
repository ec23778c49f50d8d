package gateway

// SetLimits changes the limits on a request's body, so that tests can pass them quickly.
func (g *Gateway) SetLimits(bytes int64, rows int) { g.limits = limits{bytes, rows} }
