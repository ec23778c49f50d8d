// Package schemas holds the published shapes of Plumbline's data.
package schemas

import _ "embed" // for go:embed

// Event is the JSON Schema of an event, in every form that is accepted.
//
//go:embed event.schema.json
var Event string

// Result is the JSON Schema of a result.
//
//go:embed result.schema.json
var Result string
