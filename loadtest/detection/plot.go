package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
)

// point is one setting's cost in CPU seconds for an answer, and its F1 with an interval.
type point struct {
	name          string
	cpu           float64
	f1, low, high float64
}

// plot draws F1 against CPU time, on a logarithmic axis.
func plot(points []point) []byte {
	const width, height, left, right, top, bottom = 720.0, 380.0, 56.0, 40.0, 24.0, 52.0
	slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.cpu, b.cpu) })
	first, last := math.Floor(math.Log10(points[0].cpu)), math.Ceil(math.Log10(points[len(points)-1].cpu))
	floor, ceiling := 1.0, 0.0
	for _, p := range points {
		floor, ceiling = min(floor, math.Floor(p.low*20)/20), max(ceiling, math.Ceil(p.high*20)/20)
	}
	x := func(cpu float64) float64 { return left + (math.Log10(cpu)-first)/(last-first)*(width-left-right) }
	y := func(f1 float64) float64 { return height - bottom - (f1-floor)/(ceiling-floor)*(height-top-bottom) }

	var svg bytes.Buffer
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %g %g" font-family="sans-serif" font-size="13" text-anchor="middle">`, width, height)
	draw(`<title>Response F1 against CPU time</title><rect width="100%%" height="100%%" fill="white"/>`)
	for power := first; power <= last; power++ {
		at := x(math.Pow(10, power))
		draw(`<path d="M%.1f %gV%g" stroke="#ddd"/><text x="%.1[1]f" y="%[4]g">%.4g ms</text>`, at, top, height-bottom, height-bottom+18, math.Pow(10, power+3))
	}
	for f1 := floor; f1 < ceiling+0.01; f1 += 0.05 {
		draw(`<path d="M%g %.1fH%g" stroke="#ddd"/><text x="%g" y="%.1f">%.0f</text>`, left, y(f1), width-right, left-16, y(f1)+4, 100*f1)
	}
	draw(`<text x="%g" y="%g">CPU time for one answer</text>`, width/2, height-10)
	draw(`<text transform="translate(16 %g) rotate(-90)">Response F1, with its 95%% interval</text>`, (height-bottom+top)/2)
	var previous point
	for i, p := range points {
		if i > 0 {
			draw(`<path d="M%.1f %.1fL%.1f %.1f" stroke="#2563eb"/>`, x(previous.cpu), y(previous.f1), x(p.cpu), y(p.f1))
		}
		previous = p
		draw(`<path d="M%.1f %.1fV%.1f" stroke="#93b4f5" stroke-width="2"/><circle cx="%.1[1]f" cy="%.1[4]f" r="4" fill="#2563eb"/>`, x(p.cpu), y(p.low), y(p.high), y(p.f1))
		label := y(p.high) - 6 // Neighbours take turns above and below.
		if i%2 == 1 {
			label = y(p.low) + 16
		}
		draw(`<text x="%.1f" y="%.1f">%s</text>`, x(p.cpu), label, p.name)
	}
	draw(`</svg>`)
	return svg.Bytes()
}
