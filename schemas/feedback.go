package schemas

import _ "embed" // for go:embed

// Feedback is the JSON Schema of the body of POST /v1/feedback.
//
//go:embed feedback.schema.json
var Feedback string
