package schemas

import _ "embed" // For the schema.

// Delivery is the JSON Schema of the "delivery" in a reply of POST /v1/check.
//
//go:embed delivery.schema.json
var Delivery string
